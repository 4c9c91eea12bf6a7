#include "layer/commands/load/queue_load.hpp"

#include <algorithm>

namespace clleak::layer {

bool QueueLoad::is_still_far_ahead() {
  if (!is_far_ahead_here_ && is_part_of_spread_)
    is_part_of_spread_ = all_.is_far_ahead(figures_.thread);
  return is_far_ahead();
}

std::uint64_t QueueLoad::slack() const {
  if (is_far_ahead() || figures_.proven.commands != 0) return 1;
  const std::uint64_t quiet = all_.rules.commands.quiet_lead();
  // Only the sum of several threads can be past the quiet lead while none of them is.
  return figures_.unwaited < quiet ? std::min(quiet - figures_.unwaited, ledger::all_queues_step)
                                   : ledger::all_queues_step;
}

void QueueLoad::count_flush() {
  record_.load.flushes = ++figures_.flushes;
  unflushed_bytes_ = 0;
  // A flush that follows the last enqueue of a burst belongs to that burst.
  if (record_.load.depth.now == record_.load.depth.peak())
    record_.load.worst.flushes = figures_.flushes;
}

void QueueLoad::count_wait(std::uint64_t thread) {
  ++figures_.waits;
  unflushed_bytes_ = 0;
  log_.leads().count_wait(thread);
}

void QueueLoad::count_release(std::uint64_t bytes, bool asking_may_flush) {
  if (starts_round()) ++figures_.rounds;
  enqueued_at_release_ = record_.load.enqueued;
  released_bytes_ += bytes;
  if (!asking_may_flush) return;
  unflushed_bytes_ = std::min(unflushed_bytes_ + bytes, log_.open().bytes);
  record_.peak_unflushed_bytes = std::max(record_.peak_unflushed_bytes, unflushed_bytes_);
}

void QueueLoad::note_answer(const Work& unfinished) {
  tracker_.note_answer(unfinished);
  warn_of_backlog(record_.proof_is_sampled != 0 ? Work{} : unfinished);
}

void QueueLoad::update(const Work& proven, const Work& provable) {
  const bool closed = record_.released != 0;
  const ThreadLeads::Summary leads = log_.leads().sum_up();
  // Once it has released the queue, the program cannot be blamed for not waiting any longer.
  const Work& unwaited = closed ? log_.open() : log_.unwaited();
  figures_.enqueued = record_.load.enqueued;
  figures_.own_bytes = log_.own_bytes();
  figures_.depth = log_.open().commands;
  figures_.held_bytes = log_.open().bytes;
  figures_.unwaited = unwaited.commands;
  figures_.unwaited_bytes = std::max(unwaited.bytes, figures_.held_bytes);
  figures_.proven = proven;
  figures_.provable = provable;
  figures_.lead = leads.lead;
  figures_.peak_lead = leads.peak;
  figures_.thread = leads.sole_thread;
  figures_.thread_has_waited = leads.sole_thread_has_waited;
  tracker_.update(figures_);

  const auto is_far_ahead_in = [&](const ledger::BacklogRule& rule) {
    const std::uint64_t lead = rule.of(rule.users_limit ? log_.unwaited() : leads.lead);
    return lead >= rule.quiet_lead() && (lead != 0 || rule.measure == ledger::Measure::commands);
  };
  is_far_ahead_here_ = is_far_ahead_in(all_.rules.commands) || is_far_ahead_in(all_.rules.bytes);
  if (closed || AllQueues::differ_enough(in_sum_, figures_)) {
    is_part_of_spread_ = all_.replace(in_sum_, figures_, log_.sites());
    in_sum_ = figures_;
  }
}

void QueueLoad::warn_of_backlog(const Work& proven) {
  if (record_.load.peak_proven.commands == 0 || record_.depth_is_unknown()) return;
  for (const ledger::Measure measure : {ledger::Measure::commands, ledger::Measure::bytes})
    all_.backlog_warnings.check(measure, record_.load, proven, "a queue", log_.sites());
}

}  // namespace clleak::layer
