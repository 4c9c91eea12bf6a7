#include "layer/commands/queue.hpp"

#include <algorithm>
#include <utility>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

Queue::Queue(AllQueues& all, Index index)
    : index_(index),
      record_(all.ledger.at<ledger::QueueRecord>(index)),
      log_(all, index, record_),
      all_(all) {}

void Queue::open(Index stack, bool in_order, QueueHabits habits) {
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
  indirect_waiters_ = {};
  needs_no_flush_ = habits.needs_no_flush;
  log_.leads() = {};
  proofs_ = {};
  load_.emplace(all_, record_, log_);
  questions_.open(habits.asking);
  update();
}

template <class Change>
void Queue::let_fall(Change change) {
  const LongLockGuard lock(mutex_);
  if (state_ == State::unused) return;
  if (load_->is_behind()) update();
  save_peak();
  const bool has_changed = change();
  if (log_.has_newly_waited() && !std::exchange(is_listed_, true))
    all_.newly_waited_queues()->push_back(index_);
  if (!has_changed) return;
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
  load_->update(proofs_.proven(log_, record_.in_order != 0), questions_.provable());
  far_ahead_.store(load_->is_far_ahead(), std::memory_order_relaxed);
  next_update_ = log_.next() + load_->slack();
}

void Queue::free_record() {
  state_ = State::unused;
  log_.forget();
  launches_.clear();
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
    log_.end_streak();
    if (log_.unwaited().commands != 0) identity = first_;
    return true;
  });
  return identity;
}

void Queue::expect_indirect_wait(std::uint64_t number, CommandId waiter) {
  const LongLockGuard lock(mutex_);
  if (number < first_) return;
  may_be_waited_indirectly_.store(true, std::memory_order_relaxed);
  indirect_waiters_.add({number, waiter}, waited_before_);
}

// The commands that a wait may still reach leave the count. A false warning is worse than a lower
// count.
void Queue::bequeath(std::vector<Bequest>& bequests) {
  const std::uint64_t first = log_.waited_before();
  const Awaited all{{index_, log_.next()}, Awaited::Scope::whole_queue};
  constexpr News news{Outcome::covered, Source::program};
  Prerequisites so_far;
  if (!indirect_waiters_.are_known_from(first)) {
    log_.learn(all, news, so_far);
    bequests.push_back({{}, so_far});
  }
  for (const auto& [awaited, heir] : indirect_waiters_.known()) {
    if (awaited < first) continue;
    log_.learn(record_.in_order != 0 ? Awaited{{index_, awaited}} : all, news, so_far);
    bequests.push_back({heir, so_far});
  }
  if (bequests.empty()) return;
  if (given_up_in_.exchange(all_.give_up_epoch) != all_.give_up_epoch) given_up_from_ = first;
  given_up_before_ = log_.unwaited_from();
}

bool Queue::give_up(std::uint64_t identity, std::vector<Bequest>& bequests) {
  bool is_gone = true;
  let_fall([&] {
    if (state_ != State::closed || first_ != identity) return false;
    is_gone = record_.load.proven.commands == 0 && !log_.waits_for_pending_user_event();
    if (!is_gone) return false;
    bequeath(bequests);
    load_->leave_lead_behind();
    log_.forget();
    return true;
  });
  return is_gone;
}

bool Queue::inherit(std::uint64_t number, std::span<const CommandId> prerequisites) {
  const LongLockGuard lock(mutex_);
  return log_.add_waits(number, prerequisites) || !log_.is_unwaited(number);
}

void Queue::set_in_order(bool in_order) {
  const std::lock_guard lock(mutex_);
  log_.end_streak();
  counters::set(record_.in_order, in_order ? 1U : 0U);
}

Waited Queue::waited(std::uint64_t number) {
  if ((number < doubted_before_ && number >= sure_before_) || was_given_up(number))
    return Waited::perhaps;
  if (number < waited_before_.load(std::memory_order_relaxed)) return Waited::yes;
  const bool is_unwaited =
      number >= unwaited_from_.load(std::memory_order_relaxed) || log()->is_unwaited(number);
  return is_unwaited ? Waited::no : Waited::yes;
}

std::uint64_t Queue::surely_waited_before() const {
  return sure_before_ >= doubted_before_ ? waited_before_ : sure_before_;
}

CommandSpan Queue::take_newly_waited() {
  const std::lock_guard lock(mutex_);
  is_listed_ = false;
  return log_.take_newly_waited();
}

void Queue::doubt_waits() {
  sure_before_ = surely_waited_before();
  doubted_before_ = position();
}

void Queue::note_flush() {
  const std::lock_guard lock(mutex_);
  flushed_before_ = log_.next();
}

CLLEAK_SIDE_PATH void Queue::note_waits(const NewCommand& command) {
  for (const WaitEntry& wait : command.waits) {
    if (wait.id.queue() == index_) continue;
    may_wait_outside_.store(true, std::memory_order_relaxed);
    if (!wait.id.is_user_event() && !all_.are_linked) all_.are_linked = true;
  }
}

CommandId Queue::add(NewCommand& command) {
  const std::lock_guard lock(mutex_);
  record_.launches += command.is_launch ? 1 : 0;
  if (command.role > CommandRole::read_back) ++non_uses_;
  if (!log_.extend(command)) return add_streak(command);
  const std::uint64_t next = log_.next();
  position_.store(next, std::memory_order_relaxed);
  if (next >= next_update_) after_enqueues();
  return {index_, next - 1};
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH CommandId Queue::add_streak(NewCommand& command) {
  mutex_.stop_spinning();
  const std::uint64_t number = log_.next();
  if (state_ != State::open || !log_.add(command)) return {};
  position_.store(log_.next(), std::memory_order_relaxed);

  const bool blocks_the_rest = record_.in_order != 0 || command.role == CommandRole::barrier;
  if (!command.waits.empty()) note_waits(command);
  for (const WaitEntry& wait : command.waits) {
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
  load_->count_release(bytes, questions_.asking() == Asking::may_flush);
  after_enqueues();
}

CLLEAK_SIDE_PATH void Queue::learn(Awaited commands, News news, bool is_named,
                                   Prerequisites& also) {
  const bool is_whole = commands.scope == Awaited::Scope::whole_queue;
  const std::uint64_t end = commands.id.number() + (is_whole ? 0 : 1);
  const bool is_by_program = news.source == Source::program;
  if (is_by_program && was_given_up(commands.id.number())) {
    ++all_.give_up_epoch;
    all_.doubts_have_changed = true;
  }
  let_fall([&] {
    if (commands.id.number() < first_) return false;
    const bool changed = log_.learn(commands, news, also);
    const bool is_direct = is_by_program && is_named && end > first_;
    // Such a wait reaches all earlier commands, whatever the layer has lost track of.
    if (is_direct && (is_whole || is_in_order()) && end > sure_before_) sure_before_ = end;
    if (is_direct || (is_by_program && changed)) load_->count_wait(this_thread_id());
    return changed || is_direct;
  });
}

void Queue::abort(std::uint64_t number, std::vector<CommandSpan>& dropped) {
  let_fall([&] {
    log_.abort(number, dropped);
    return true;
  });
}

void Queue::refresh() {
  let_fall([] { return true; });
}

void Queue::add_callback(CommandId id) {
  const LongLockGuard lock(mutex_);
  if (state_ == State::unused) return;
  proofs_.add_callback(id.number(), log_);
  after_enqueues();
}

void Queue::copy_unwaited_launches(std::uint32_t failed_wait, std::size_t& room) {
  const LongLockGuard lock(mutex_);
  if (state_ == State::unused) return;
  log_.sites().for_each([&](const ledger::EnqueueSiteRecord& site) {
    if (site.unwaited == 0 || site.kernel_name == 0 || room == 0) return;
    --room;
    launches_.copy_for(failed_wait, site, log_.waited_before());
  });
}

Queue::Reading Queue::take_reading() {
  const std::lock_guard lock(mutex_);
  return {CommandId(index_, first_).bits(),
          record_.stack,
          load_->take_peaks(),
          log_.next() - 1,
          log_.next() - 1 - std::min(non_uses_, log_.next() - 1),
          log_.unwaited().commands};
}

}  // namespace clleak::layer
