#include "layer/commands/queue.hpp"

#include <mutex>
#include <utility>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

Queue::Queue(AllQueues& all, Index index)
    : index_(index),
      record_(all.ledger.at<ledger::QueueRecord>(index)),
      log_(all, index, record_),
      all_(all) {
  load_.emplace(all_, record_, log_);
  questions_.emplace(Asking::may_flush, all_.rules, record_, log_, *load_);
}

void Queue::open(Index stack, bool in_order, Asking asking) {
  const LongLockGuard lock(mutex_);
  ledger::QueueRecord content{};
  content.stack = stack;
  content.in_order = in_order ? 1 : 0;
  content.queues = content.unwaited_queues = 1;
  LedgerWriter::publish(record_, content);
  state_ = State::open;
  opened_ = all_.ledger.now();
  first_ = log_.next();
  may_be_waited_indirectly_ = false;
  log_.leads() = {};
  proofs_ = {};
  allocation_users_ = {};
  load_.emplace(all_, record_, log_);
  questions_.emplace(asking, all_.rules, record_, log_, *load_);
  update();
}

template <class Change>
void Queue::let_fall(Change change) {
  const LongLockGuard lock(mutex_);
  if (state_ == State::unused) return;
  if (load_->is_behind()) update();
  save_peak();
  if (!change()) return;
  constexpr std::size_t usual_runs = 2048;
  log_.trim(state_ == State::closed ? 0 : usual_runs);
  proofs_.drop_opened_gates(all_.user_events, log_);
  update();
  if (state_ == State::closed && log_.unwaited().commands == 0) free_record();
}

void Queue::save_peak() {
  const std::uint64_t number = counters::get(all_.ledger.header().peak.number);
  if (std::exchange(peak_number_, number) != number) open_from_at_peak_ = log_.closed_before();
}

bool Queue::had_ended_at_peak(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  save_peak();
  return number < open_from_at_peak_;
}

void Queue::update() {
  record_.open_from = log_.closed_before();
  waited_before_.store(log_.waited_before(), std::memory_order_relaxed);
  unwaited_from_.store(log_.unwaited_from(), std::memory_order_relaxed);
  if (log_.is_drained()) may_wait_outside_.store(false, std::memory_order_relaxed);
  load_->update(proofs_.proven(log_, record_.in_order != 0), questions_->provable());
  far_ahead_.store(load_->is_far_ahead(), std::memory_order_relaxed);
  next_update_ = log_.next() + load_->slack();
}

void Queue::free_record() {
  state_ = State::unused;
  log_.forget();
  counters::add(all_.ledger.header().other_launches, std::exchange(record_.launches, 0));
  if (all_.keep_or_sum_up(record_, opened_, log_.sites())) return;
  log_.sites().clear();
  counters::add(all_.ledger.header().other_commands, record_.load.enqueued);
  all_.queue_records.give_back(index_);
}

CLLEAK_SIDE_PATH std::optional<std::uint64_t> Queue::close() {
  std::optional<std::uint64_t> identity;
  let_fall([&] {
    state_ = State::closed;
    record_.released = 1;
    log_.end_run();
    if (log_.unwaited().commands != 0) identity = first_;
    return true;
  });
  return identity;
}

bool Queue::give_up(std::uint64_t identity) {
  bool is_gone = true;
  let_fall([&] {
    if (state_ != State::closed || first_ != identity) return false;
    is_gone = record_.load.proven.commands == 0 && !log_.waits_for_pending_user_event();
    if (!is_gone) return false;
    // A wait may still come, and would then go unseen. A false warning is worse than a lower count.
    Prerequisites unused;
    if (may_be_waited_indirectly_)
      log_.learn_before(log_.next(), {Outcome::covered, Source::program}, unused);
    load_->leave_lead_behind();
    log_.forget();
    return true;
  });
  return is_gone;
}

void Queue::set_in_order(bool in_order) {
  const std::lock_guard lock(mutex_);
  log_.end_run();
  counters::set(record_.in_order, in_order ? 1U : 0U);
}

std::uint64_t Queue::own_bytes() {
  const std::lock_guard lock(mutex_);
  return log_.own_bytes();
}

bool Queue::is_open(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  return log_.is_open(number);
}

bool Queue::may_be_unfinished(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  return log_.may_be_unfinished(number);
}

std::pair<Index, Index> Queue::origin_of(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  const EnqueueSites::Record* site = log_.site_of(number);
  return site != nullptr ? std::pair(site->stack, site->kernel_name) : std::pair<Index, Index>();
}

CLLEAK_SIDE_PATH bool Queue::look_up_unwaited(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  return log_.is_unwaited(number);
}

void Queue::list_dependencies(Awaited awaited, std::uint64_t& listed_before, Dependencies& list) {
  const LongLockGuard lock(mutex_);
  log_.list_dependencies(awaited, listed_before, list);
}

void Queue::list_gates(std::uint64_t number, std::vector<CommandId>& events) {
  const LongLockGuard lock(mutex_);
  log_.list_gates(number, events);
}

void Queue::note_flush() {
  const std::lock_guard lock(mutex_);
  flushed_before_ = log_.next();
}

std::uint64_t Queue::sole_thread() {
  const std::lock_guard lock(mutex_);
  return log_.leads().sum_up().sole_thread;
}

CLLEAK_SIDE_PATH void Queue::note_waits(const NewCommand& command) {
  for (const Wait& wait : command.waits) {
    if (wait.id.queue() == index_) continue;
    may_wait_outside_.store(true, std::memory_order_relaxed);
    if (!wait.id.is_user_event() && !all_.are_linked) all_.are_linked = true;
  }
}

CommandId Queue::add(NewCommand& command) {
  const std::lock_guard lock(mutex_);
  record_.launches += command.is_launch ? 1 : 0;
  if (!log_.extend(command)) return add_run(command);
  const std::uint64_t next = log_.next();
  position_.store(next, std::memory_order_relaxed);
  if (next >= next_update_) after_enqueues();
  return {index_, next - 1};
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH CommandId Queue::add_run(NewCommand& command) {
  mutex_.stop_spinning();
  const std::uint64_t number = log_.next();
  if (state_ != State::open || !log_.add(command)) return {};
  position_.store(log_.next(), std::memory_order_relaxed);

  const bool blocks_the_rest = record_.in_order != 0 || command.role == CommandRole::barrier;
  if (!command.waits.empty()) note_waits(command);
  for (const Wait& wait : command.waits) {
    if (!wait.id.is_user_event()) continue;
    all_.user_events.add_waiter(wait, {index_, number, record_.load.enqueued - 1, blocks_the_rest});
    if (blocks_the_rest && all_.user_events.holds_up(wait.id)) proofs_.add_gate(number, wait.id);
  }
  if (log_.next() >= next_update_ || proofs_.has_gate()) after_enqueues();
  return {index_, number};
}

CLLEAK_SIDE_PATH void Queue::after_enqueues() {
  mutex_.stop_spinning();
  update();
  load_->warn_of_backlog(record_.load.proven);
}

void Queue::add_legacy_barrier(const NewCommand& barrier) {
  const LongLockGuard lock(mutex_);
  log_.add_legacy_barrier(barrier);
  note_waits(barrier);
}

CLLEAK_SIDE_PATH void Queue::hold(std::span<const CommandId> users,
                                  std::shared_ptr<ReleasedMemory> memory) {
  const LongLockGuard lock(mutex_);
  const std::uint64_t bytes = memory->bytes();
  if (!log_.hold(users, std::move(memory), load_->starts_round())) return;
  load_->count_release(bytes, questions_->asking() == Asking::may_flush);
  after_enqueues();
}

CLLEAK_SIDE_PATH void Queue::learn(Prerequisite command, News news, bool is_named,
                                   Prerequisites& also) {
  const std::uint64_t number = command.id.number();
  let_fall([&] {
    if (number < first_) return false;
    const bool changed = command.with_earlier ? log_.learn_before(number + 1, news, also)
                                              : log_.learn(number, news, also);
    const bool is_wait = news.source == Source::program && (changed || is_named);
    if (is_wait) load_->count_wait(this_thread_id());
    return changed || is_wait;
  });
}

void Queue::learn_of_whole_queue(std::uint64_t position, Outcome outcome, Prerequisites& also) {
  let_fall([&] {
    log_.learn_of_whole_queue(position, {outcome, Source::program}, also);
    if (position <= first_) return false;
    load_->count_wait(this_thread_id());
    return true;
  });
}

void Queue::drop_dependents(std::unordered_set<std::uint64_t>& failed) {
  let_fall([&] {
    log_.drop_dependents(failed);
    return true;
  });
}

void Queue::drop_opened_gates() {
  let_fall([&] { return proofs_.has_gate(); });
}

Plan Queue::plan() {
  const LongLockGuard lock(mutex_);
  if (!load_->is_still_far_ahead()) return {};
  Plan plan = questions_->plan();
  if (plan.question == Occasion::none && all_.claim_spread_question())
    plan.question = Occasion::spread_backlog;
  return plan;
}

Plan Queue::plan_without_question() {
  const LongLockGuard lock(mutex_);
  return load_->is_still_far_ahead() ? questions_->plan() : Plan{};
}

bool Queue::count_flush(std::uint64_t position) {
  const LongLockGuard lock(mutex_);
  load_->count_flush();
  return questions_->count_flush(position) && load_->is_still_far_ahead();
}

void Queue::add_callback(CommandId id) {
  const LongLockGuard lock(mutex_);
  if (state_ == State::unused) return;
  proofs_.add_callback(id.number(), log_);
  after_enqueues();
}

std::vector<KeptEvent> Queue::add_sample(const KeptEvent& kept) {
  const LongLockGuard lock(mutex_);
  std::vector<KeptEvent> spent;
  questions_->add_sample(kept, spent);
  keeps_ = true;
  return spent;
}

KeptEvent Queue::take_sample(Occasion occasion) {
  const LongLockGuard lock(mutex_);
  if (occasion == Occasion::spread_backlog && questions_->provable().commands == 0) return {};
  return questions_->take_sample(occasion);
}

KeptEvent Queue::take_sample_for_callback() {
  const LongLockGuard lock(mutex_);
  const bool is_of_use = questions_->asking() == Asking::may_flush && record_.in_order != 0 &&
                         record_.is_settled == 0 && load_->is_still_far_ahead();
  return is_of_use ? questions_->samples().take_from(log_.closed_before()) : KeptEvent{};
}

void Queue::note_ended(Occasion occasion, CommandId id) {
  const std::lock_guard lock(mutex_);
  if (state_ == State::open && id.number() >= first_)
    questions_->note_ended(occasion, log_.is_open(id.number()));
}

KeptEvent Queue::note_unfinished(Occasion occasion, const KeptEvent& kept, Work& proven) {
  const LongLockGuard lock(mutex_);
  if (state_ != State::open || kept.id.number() < first_) return kept;
  proven += questions_->note_unfinished(occasion, kept);
  questions_->samples().put_back(kept);
  keeps_ = true;
  return {};
}

std::vector<KeptEvent> Queue::take_samples() {
  std::vector<KeptEvent> taken;
  let_fall([&] {
    questions_->samples().take_all(taken);
    return true;
  });
  return taken;
}

KeptEvent Queue::add_allocation_user(const AllocationUsers::User& user) {
  const LongLockGuard lock(mutex_);
  keeps_ = true;
  return allocation_users_.add(user);
}

AllocationUsers::User Queue::take_allocation_user(CommandId id) {
  const std::lock_guard lock(mutex_);
  return allocation_users_.take(id);
}

std::vector<KeptEvent> Queue::take_spent_events() {
  const LongLockGuard lock(mutex_);
  std::vector<KeptEvent> taken;
  questions_->take_spent_samples(taken);
  allocation_users_.take_if([&](std::uint64_t number) { return !log_.may_be_unfinished(number); },
                            taken);
  keeps_ = !questions_->samples().empty() || !allocation_users_.empty();
  return taken;
}

std::vector<KeptEvent> Queue::take_all_events() {
  const LongLockGuard lock(mutex_);
  std::vector<KeptEvent> taken;
  questions_->samples().take_all(taken);
  allocation_users_.take_if([](std::uint64_t) { return true; }, taken);
  keeps_ = false;
  return taken;
}

int Queue::references_to(const void* event) {
  const std::lock_guard lock(mutex_);
  return questions_->samples().references_to(event) + allocation_users_.references_to(event);
}

Queue::Reading Queue::take_reading() {
  const std::lock_guard lock(mutex_);
  return {CommandId(index_, first_).bits(), record_.stack, load_->take_peaks(), log_.next() - 1,
          log_.unwaited().commands};
}

}  // namespace clleak::layer
