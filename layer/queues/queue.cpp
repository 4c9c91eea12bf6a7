#include "layer/queues/queue.hpp"

#include <algorithm>

namespace clleak::layer {

using ledger::EnqueueSiteRecord;

Queue::Queue(QueueTables& tables, Index index)
    : tables_(tables), index_(index), record_(tables.ledger.at<ledger::QueueRecord>(index)) {}

void Queue::open(Index stack, bool in_order) {
  const std::lock_guard lock(mutex_);
  ledger::QueueRecord content{};
  content.stack = stack;
  LedgerWriter::publish(record_, content);
  state_ = State::open;
  in_order_ = in_order;
  first_ = seen_before_ = next_;
  fence_waits_.clear();
  last_barrier_ = {};
  depth_climbs_ = ClimbTracker(record_.depth_climbs);
  lead_climbs_ = ClimbTracker(record_.lead_climbs);
}

void Queue::close() {
  const std::lock_guard lock(mutex_);
  state_ = State::closed;
  note_progress();
}

void Queue::set_in_order(bool in_order) {
  const std::lock_guard lock(mutex_);
  in_order_ = in_order;
}

std::uint64_t Queue::position() {
  const std::lock_guard lock(mutex_);
  return next_;
}

Index Queue::site_for(const NewCommand& command) {
  const std::pair key(command.stack, command.kernel_name);
  if (const auto known = sites_.find(key); known != sites_.end()) return known->second;
  const Index site = tables_.sites.take();
  if (site == 0) return 0;
  LedgerWriter::publish(tables_.ledger.at<EnqueueSiteRecord>(site),
                        {0, index_, command.stack, command.kernel_name, 0, 0, 0});
  sites_.emplace(key, site);
  return site;
}

Ticket Queue::add(NewCommand command) {
  const std::lock_guard lock(mutex_);
  if (state_ == State::unused || in_flight_.size() >= max_in_flight) return {};
  const Index site_index = site_for(command);
  if (site_index == 0) return {};

  std::vector<Ticket>& waits = command.waits;
  waits.insert(waits.end(), fence_waits_.begin(), fence_waits_.end());
  fence_waits_.clear();
  const bool matters =
      command.role == CommandRole::work || std::ranges::any_of(waits, &Ticket::is_user_event);
  if (!in_order_ && last_barrier_) waits.push_back(last_barrier_);
  const bool orders = command.role == CommandRole::marker || command.role == CommandRole::barrier;
  const bool follows_all = in_order_ || (orders && !command.has_wait_list);
  const std::uint64_t follows = follows_all ? command.position : fence_position_;

  const Ticket ticket(index_, next_);
  in_flight_.emplace_hint(in_flight_.end(), next_,
                          Command{follows, std::move(waits), site_index, matters, false});
  ++next_;
  if (command.role == CommandRole::barrier) last_barrier_ = ticket;

  auto& site = tables_.ledger.at<EnqueueSiteRecord>(site_index);
  site.peak_depth = std::max(site.peak_depth, ++site.depth);
  ++site.uncovered;
  ++record_.enqueued;
  record_.peak_depth = std::max(record_.peak_depth, ++record_.depth);
  if (matters) ++record_.uncovered_work;
  depth_climbs_.enqueued(record_.depth);
  lead_climbs_.enqueued(lead());
  return ticket;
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
  --tables_.ledger.at<EnqueueSiteRecord>(command.site).uncovered;
  if (command.matters) --record_.uncovered_work;
}

Queue::InFlight::iterator Queue::settle_one(InFlight::iterator command, Proof proof,
                                            std::vector<Ticket>& also) {
  Command& settled = command->second;
  if (proof == Proof::finished || (proof == Proof::covered && !settled.covered)) {
    also.insert(also.end(), settled.waits.begin(), settled.waits.end());
  }
  cover(settled);
  if (proof == Proof::covered) return std::next(command);
  --tables_.ledger.at<EnqueueSiteRecord>(settled.site).depth;
  --record_.depth;
  return in_flight_.erase(command);
}

void Queue::settle_earlier(std::uint64_t position, Proof proof, std::vector<Ticket>& also) {
  // Covered commands stay, so skip the ones that an earlier call has been through.
  auto command =
      proof == Proof::covered ? in_flight_.lower_bound(covered_before_) : in_flight_.begin();
  while (command != in_flight_.end() && command->first < position) {
    command = settle_one(command, proof, also);
  }
  covered_before_ = std::max(covered_before_, position);
}

void Queue::settle(std::uint64_t number, Proof proof, std::vector<Ticket>& also) {
  const std::lock_guard lock(mutex_);
  const auto command = in_flight_.find(number);
  if (command == in_flight_.end()) return;
  if (proof != Proof::dropped) settle_earlier(command->second.follows, proof, also);
  settle_one(command, proof, also);
  note_progress();
}

void Queue::settle_before(std::uint64_t position, Proof proof, std::vector<Ticket>& also) {
  const std::lock_guard lock(mutex_);
  settle_earlier(position, proof, also);
  // Unless another thread has enqueued since, a trailing fence was waited for too.
  if (position == next_) also.insert(also.end(), fence_waits_.begin(), fence_waits_.end());
  note_progress();
}

void Queue::program_saw(std::uint64_t position) {
  const std::lock_guard lock(mutex_);
  if (state_ == State::unused || position <= first_) return;
  ++record_.waits;
  seen_before_ = std::clamp(position, seen_before_, next_);
  note_progress();
}

void Queue::drop_dependents(std::unordered_set<std::uint64_t>& failed) {
  const std::lock_guard lock(mutex_);
  const auto has_failed = [&](Ticket ticket) { return failed.contains(ticket.bits()); };
  std::uint64_t first_dropped = UINT64_MAX;
  std::vector<Ticket> unused;
  for (auto command = in_flight_.begin(); command != in_flight_.end();) {
    if (command->second.follows > first_dropped ||
        std::ranges::any_of(command->second.waits, has_failed)) {
      first_dropped = std::min(first_dropped, command->first);
      failed.insert(Ticket(index_, command->first).bits());
      command = settle_one(command, Proof::dropped, unused);
    } else {
      ++command;
    }
  }
  note_progress();
}

// Unlike the depth, the lead does not depend on how fast the device happens to be.
std::uint64_t Queue::lead() const { return std::max(next_ - seen_before_, record_.depth); }

void Queue::note_progress() {
  if (state_ == State::unused) return;
  depth_climbs_.fell_to(record_.depth);
  lead_climbs_.fell_to(lead());

  const bool is_evidence = record_.peak_depth > ledger::backlog_depth;
  if (state_ == State::open || !in_flight_.empty() || is_evidence) return;
  state_ = State::unused;
  for (const auto& [key, site] : sites_) tables_.sites.give_back(site);
  sites_.clear();
  tables_.queues.give_back(index_);
}

}  // namespace clleak::layer
