#include "layer/queues/queue.hpp"

#include <algorithm>

#include "layer/inlining.hpp"

namespace clleak::layer {

Queue::Queue(AllQueues& all, Index index)
    : all_(all),
      index_(index),
      record_(all.ledger.at<ledger::QueueRecord>(index)),
      sites_(all.ledger, all.site_records, index) {}

void Queue::open(Index stack, bool in_order) {
  const std::lock_guard lock(mutex_);
  ledger::QueueRecord content{};
  content.stack = stack;
  content.in_order = in_order ? 1 : 0;
  content.queues = 1;
  LedgerWriter::publish(record_, content);
  state_ = State::open;
  opened_ = all_.ledger.now();
  first_ = next_;
  fence_waits_.clear();
  last_barrier_ = {};
  kept_events_.take_all();
  kept_events_.exchange_latest({});
  lead_ = Lead(next_);
  figures_ = told_ = {};
  tracker_.emplace(record_.load, all_.limits, all_.ledger, all_.memory);
}

CLLEAK_SIDE_PATH void Queue::close() {
  const std::lock_guard lock(mutex_);
  state_ = State::closed;
  record_.released = 1;
  lead_ = Lead(next_);  // the program can never wait for these now
  note_change();
}

void Queue::set_in_order(bool in_order) {
  const std::lock_guard lock(mutex_);
  counters::set(record_.in_order, in_order ? 1U : 0U);
}

void Queue::flushed() {
  const std::lock_guard lock(mutex_);
  record_.load.flushes = ++figures_.flushes;
  // A flush that follows the last enqueue of a climb belongs to it.
  if (figures_.depth == record_.load.depth.peak()) record_.load.worst.flushes = figures_.flushes;
}

bool Queue::is_in_flight(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  return in_flight_.find(number) != nullptr;
}

std::uint64_t Queue::depth() {
  const std::lock_guard lock(mutex_);
  return in_flight_.size();
}

// Callbacks are saved only where no finding rests on the exact moment: far below any limit, with no
// user event or released memory in play, and in a program that does wait.
Following Queue::following_for(const Command& command) const {
  constexpr std::uint64_t short_run = 8;
  constexpr std::uint64_t commands_per_callback = 32;
  constexpr std::uint64_t deep = 1024;
  const bool may_share =
      record_.in_order != 0 && command.follows == next_ && command.waits.empty() &&
      figures_.waits > 0 && figures_.lead >= short_run && figures_.depth < deep &&
      next_ >= follow_each_before_ && !all_.has_users_limit && !all_.user_events.any_pending();
  if (!may_share) return Following::own_callback;
  return next_ % commands_per_callback == 0 ? Following::callback_for_the_run
                                            : Following::later_callback;
}

Ticket Queue::add(NewCommand command, Following* following) {
  const std::lock_guard lock(mutex_);
  if (state_ != State::open || in_flight_.size() >= most_in_flight) return {};
  Sites::Record* site = sites_.find_or_add(command.stack, command.kernel_name);
  if (site == nullptr) return {};

  const bool in_order = record_.in_order != 0;
  std::vector<Ticket>& waits = command.waits;
  waits.insert(waits.end(), fence_waits_.begin(), fence_waits_.end());
  fence_waits_.clear();
  const bool matters =
      command.role == CommandRole::work || std::ranges::any_of(waits, &Ticket::is_user_event);
  if (!in_order && last_barrier_) waits.push_back(last_barrier_);
  const bool orders = command.role == CommandRole::marker || command.role == CommandRole::barrier;
  const bool follows_all = in_order || (orders && !command.has_wait_list);
  const std::uint64_t follows = follows_all ? command.position : fence_position_;

  const Ticket ticket(index_, next_);
  Command& added = in_flight_.add({next_, follows, std::move(waits), site, matters});
  if (following != nullptr) {
    *following = following_for(added);
    added.has_no_callback = *following == Following::later_callback;
  }
  position_.store(++next_, std::memory_order_relaxed);
  if (command.role == CommandRole::barrier) last_barrier_ = ticket;

  ++site->enqueued;
  site->peak_depth = std::max(site->peak_depth, ++site->depth);
  ++site->uncovered;
  if (matters) ++record_.uncovered_work;
  ++figures_.enqueued;
  note_waits(added, command.role);
  note_change();
  if (!record_.depth_is_unknown()) all_.backlog_alerts.check_depth(record_.load, "a queue", sites_);
  return ticket;
}

// For the command that was added last.
void Queue::note_waits(const Command& command, CommandRole role) {
  for (const Ticket wait : command.waits) {
    if (wait.is_user_event()) {
      all_.user_events.add_waiter(wait, {index_, command.site->stack, figures_.enqueued - 1,
                                         record_.in_order != 0 || role == CommandRole::barrier});
    } else if (wait.queue() != index_) {
      lead_.add_dependency(next_ - 1, wait);
    }
  }
}

void Queue::add_fence(const NewCommand& fence) {
  const std::lock_guard lock(mutex_);
  if (!fence.has_wait_list) fence_position_ = std::max(fence_position_, fence.position);
  // Forgetting a wait loses only a second proof: each command still has its own callback.
  constexpr std::size_t most_waits = 256;
  if (fence_waits_.size() > most_waits) fence_waits_.clear();
  fence_waits_.insert(fence_waits_.end(), fence.waits.begin(), fence.waits.end());
}

void Queue::cover(Command& command) {
  if (std::exchange(command.covered, true)) return;
  --command.site->uncovered;
  if (command.matters) --record_.uncovered_work;
}

void Queue::settle_one(Command& command, Proof proof, std::vector<Ticket>& also) {
  if (proof == Proof::finished || (proof == Proof::covered && !command.covered)) {
    also.insert(also.end(), command.waits.begin(), command.waits.end());
  }
  cover(command);
  if (proof == Proof::covered) return;
  --command.site->depth;
  if (!charges_.empty()) charges_.erase(command.number);
  for (const Ticket wait : std::exchange(command.waits, {})) {
    if (wait.is_user_event()) all_.user_events.remove_waiter(wait, index_);
  }
  in_flight_.remove(command);
}

void Queue::settle_earlier(std::uint64_t position, Proof proof, std::vector<Ticket>& also) {
  // Covered commands stay, so skip the ones that an earlier call has been through.
  in_flight_.for_each(proof == Proof::covered ? covered_before_ : 0, position,
                      [&](Command& command) { settle_one(command, proof, also); });
  covered_before_ = std::max(covered_before_, position);
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void Queue::settle(std::uint64_t number, Proof proof,
                                                    std::vector<Ticket>& also) {
  const std::lock_guard lock(mutex_);
  Command* command = in_flight_.find(number);
  if (command == nullptr) return;
  if (proof != Proof::dropped) {
    settle_earlier(command->follows, proof, also);
  } else {
    // Those that relied on its callback would otherwise stay for good.
    for (Command* earlier = in_flight_.find(number - 1);
         earlier != nullptr && earlier->has_no_callback;
         earlier = in_flight_.find(earlier->number - 1))
      settle_one(*earlier, proof, also);
  }
  settle_one(*command, proof, also);
  note_change();
}

void Queue::settle_before(std::uint64_t position, Proof proof, std::vector<Ticket>& also) {
  const std::lock_guard lock(mutex_);
  settle_earlier(position, proof, also);
  // Unless another thread has enqueued since, a trailing fence was waited for too.
  if (position == next_) also.insert(also.end(), fence_waits_.begin(), fence_waits_.end());
  note_change();
}

void Queue::program_saw(std::uint64_t position, std::vector<Ticket>& also) {
  const std::lock_guard lock(mutex_);
  if (state_ != State::open || position <= first_) return;
  ++figures_.waits;
  lead_.see_before(std::min(position, next_), also);
  note_change();
}

void Queue::drop_dependents(std::unordered_set<std::uint64_t>& failed) {
  const std::lock_guard lock(mutex_);
  const auto has_failed = [&](Ticket ticket) { return failed.contains(ticket.bits()); };
  std::uint64_t first_dropped = UINT64_MAX;
  std::vector<Ticket> unused;
  in_flight_.for_each(0, next_, [&](Command& command) {
    if (command.follows <= first_dropped && std::ranges::none_of(command.waits, has_failed)) return;
    first_dropped = std::min(first_dropped, command.number);
    failed.insert(Ticket(index_, command.number).bits());
    settle_one(command, Proof::dropped, unused);
  });
  note_change();
}

CLLEAK_SIDE_PATH void Queue::hold(std::span<const Ticket> users,
                                  std::shared_ptr<ReleasedMemory> memory) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t bytes = memory->bytes();
  const bool starts_round = last_round_ != next_;
  std::shared_ptr<Charge> charge;
  for (auto user = users.rbegin(); user != users.rend(); ++user) {
    const Command* command = in_flight_.find(user->number());
    if (command == nullptr) continue;
    if (!charge) {
      charge = std::make_shared<Charge>(memory, figures_.held_bytes, *command->site, starts_round);
    }
    charges_.emplace(command->number, charge);
  }
  memory.reset();
  const bool unseen = users.back().number() >= lead_.seen_before();
  if (!charge && !unseen) return;
  constexpr std::uint64_t a_long_while = 1 << 16;
  follow_each_before_ = next_ + a_long_while;

  if (unseen) lead_.add_bytes(users.back().number(), bytes);
  last_round_ = next_;
  if (starts_round) ++figures_.rounds;
  note_change();
  const bool users_limit = all_.ledger.header().max_held_bytes != ledger::no_limit;
  const bool has_grown = record_.load.held_bytes.current.rising >= ledger::least_rounds;
  if ((users_limit || has_grown) && !record_.depth_is_unknown()) {
    all_.backlog_alerts.check_bytes(record_.load, "a queue", sites_);
  }
}

void Queue::list_prerequisites(std::uint64_t number, std::uint64_t& listed_before,
                               std::vector<Ticket>& list) {
  const std::lock_guard lock(mutex_);
  const Command* command = in_flight_.find(number);
  if (command == nullptr) return;
  std::ranges::copy(command->waits, std::back_inserter(list));
  const std::uint64_t end = command->follows;
  in_flight_.for_each(listed_before, end, [&](const Command& earlier) {
    std::ranges::copy(earlier.waits, std::back_inserter(list));
  });
  listed_before = std::max(listed_before, end);
}

std::pair<Index, Index> Queue::origin_of(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  const Command* command = in_flight_.find(number);
  if (command == nullptr) return {};
  return {command->site->stack, command->site->kernel_name};
}

void Queue::count_callback(bool came) {
  const std::lock_guard lock(mutex_);
  ++(came ? record_.callbacks_seen : record_.callbacks_missed);
}

Queue::Reading Queue::take_reading() {
  const std::lock_guard lock(mutex_);
  return {Ticket(index_, first_).bits(), record_.stack,
          tracker_ ? tracker_->take_peaks() : ledger::SampleRecord::Peaks{}};
}

void Queue::note_change() {
  if (state_ != State::open && state_ != State::closed) return;
  constexpr std::size_t usual_depth = 2048;
  in_flight_.trim(state_ == State::open ? usual_depth : 0);
  figures_.own_bytes = in_flight_.resident_bytes();
  figures_.depth = in_flight_.size();
  figures_.lead = std::max(next_ - lead_.seen_before(), figures_.depth);
  figures_.lead_bytes = std::max(lead_.bytes(), figures_.held_bytes);
  tracker_->update(figures_);
  if (state_ == State::closed || AllQueues::is_news(told_, figures_)) {
    all_.replace(std::exchange(told_, figures_), figures_, sites_);
  }

  if (state_ == State::open || in_flight_.size() != 0) return;
  state_ = all_.depart(record_, opened_, sites_) ? State::evidence : State::unused;
  if (state_ == State::evidence) return;
  sites_.clear();
  all_.queue_records.give_back(index_);
}

}  // namespace clleak::layer
