#include "tools/cli/evidence/queue_verdicts.hpp"

#include <algorithm>
#include <map>

#include "tools/cli/evidence/bounds.hpp"

namespace clleak {
namespace {

using ledger::BacklogRule;
using ledger::Gauge;
using ledger::Load;
using Queues = std::vector<const QueueSnapshot*>;

// Bytes come first: where both apply, they are what fills the memory.
std::array<BacklogRule, 2> rules_in_force(const Snapshot& snapshot, const Options& options) {
  return {BacklogRule{ledger::Measure::bytes,
                      options.max_held_bytes ? options.max_held_bytes : snapshot.max_held_bytes},
          BacklogRule{ledger::Measure::commands,
                      options.max_in_flight ? options.max_in_flight : snapshot.max_in_flight}};
}

// How many commands are unfinished depends on the device's speed, so the unwaited ones can show a
// bound too. A loop that calls clFinish every 15,000 commands may have bursts of 4,000 and 14,000
// on a busy machine, but it has 15,000 unwaited each time. The same goes for a sliding window of
// events and for a chain of callbacks.
//
// A drain that the layer's own question may have caused is no evidence of a bound.
bool is_bounded(const BacklogRule& rule, const Load& load, const Queues& queues) {
  const bool was_disturbed = std::ranges::any_of(
      queues, [](const QueueSnapshot* queue) { return queue->record.drained_by_question != 0; });
  return (!was_disturbed && shows_bound(rule.unfinished(load), rule.threshold())) ||
         shows_bound(rule.unwaited(load), rule.threshold());
}

// Once a question has proven one measure, the layer asks no more, so it cannot prove the other.
bool is_proven(const BacklogRule& rule, const Load& load, const Queues& queues) {
  const bool is_settled = queues.size() == 1 && queues.front()->record.is_settled != 0;
  return is_settled || rule.of(load.peak_proven) > rule.threshold();
}

// Of the enqueue that had most. A few releases after different enqueues are no loop.
std::uint64_t most_rounds(const Queues& queues) {
  std::map<ledger::Index, std::uint64_t> by_stack;
  std::uint64_t most = 0;
  for (const QueueSnapshot* queue : queues) {
    for (const auto& site : queue->sites)
      most = std::max(most, by_stack[site.stack] += site.peak_rounds);
  }
  return most;
}

// A memory cap can end a process long before the usual threshold, and so before the layer has had a
// reason to ask for proof. So if the process died or exited with an error, 32 MiB of held memory is
// enough, proven or not. It must be a quarter of the process's memory and twice any earlier burst:
// say 60 MiB of 200, after bursts of 30 or less.
bool failed_while_filling(const Snapshot& snapshot, const Load& load) {
  const Process& process = snapshot.process;
  // On Windows, only the launcher learns a status.
  const bool failed = process.ended == Ending::exit
                          ? process.status.value_or(0) != 0
                          : process.ended != Ending::running && process.status != 0;
  const Gauge& held = load.held_bytes;
  const std::uint64_t memory = std::max(snapshot.memory, load.worst.memory_at_peak);
  return failed && held.current.peak >= std::max(ledger::backlog_bytes / 8, memory / 4) &&
         held.current.peak / 2 >= held.highest.peak && !held.levelled_off() &&
         !load.unwaited_bytes.is_steady();
}

bool grew_without_bound(const Snapshot& snapshot, const BacklogRule& rule, const Load& load,
                        const Queues& queues) {
  const std::uint64_t rounds = most_rounds(queues);
  if (rule.is_passed_by(rule.unfinished(load).peak(), rounds) && rule.has_runaway_thread(load) &&
      is_proven(rule, load, queues) && !is_bounded(rule, load, queues))
    return true;
  return rule.measure == ledger::Measure::bytes && rule.has_built_up(rounds) &&
         failed_while_filling(snapshot, load);
}

// A program may make a new queue for each of its bursts. Their sum then shows the bound.
bool is_one_of_many(const Snapshot& snapshot, const ledger::QueueRecord& queue) {
  return snapshot.stacks[queue.stack].counts.created.count >= 2 && queue.released != 0 &&
         queue.load.depth.now == 0;
}

bool is_one_of_equal_bursts(const Snapshot& snapshot, const BacklogRule& rule,
                            const ledger::QueueRecord& queue) {
  return is_one_of_many(snapshot, queue) &&
         (repeats(rule.unfinished(snapshot.all_queues), rule.threshold()) ||
          repeats(rule.unwaited(snapshot.all_queues), rule.threshold()));
}

bool is_backlog(const Snapshot& snapshot, const BacklogRule& rule, const QueueSnapshot& queue) {
  const Load& load = queue.record.load;
  if (queue.index == 0 || queue.record.depth_is_unknown()) return false;
  // The user's own limit is firm, so no bound excuses a queue that passes it.
  if (rule.users_limit)
    return rule.unfinished(load).peak() > rule.threshold() && is_proven(rule, load, {&queue});
  return grew_without_bound(snapshot, rule, load, {&queue}) &&
         !is_one_of_equal_bursts(snapshot, rule, queue.record);
}

// The queues that have no bound of their own, if between them they are a backlog. Released queues
// count too. So 100 queues with 200 commands each are a backlog of 20,000.
Queues spread_backlog(const Snapshot& snapshot, const BacklogRule& rule) {
  if (!rule.adds_up_queues()) return {};
  Queues queues;
  std::uint64_t count = 0;
  std::uint64_t sum = 0;
  for (const QueueSnapshot& queue : snapshot.queues) {
    const Load& load = queue.record.load;
    const bool has_own_bound =
        queue.index != 0 && (load.is_bounded_by_waits() || is_bounded(rule, load, {&queue}));
    if (rule.unfinished(load).peak() == 0 || has_own_bound || queue.record.depth_is_unknown())
      continue;
    queues.push_back(&queue);
    count += queue.record.queues;
    const std::uint64_t peak = rule.unfinished(load).peak();
    sum += queue.index != 0 ? std::min(peak, rule.of(load.peak_lead)) : peak;
  }
  const bool to_blame =
      sum > std::min(rule.threshold(), rule.unfinished(snapshot.all_queues).peak() / 4 * 3);
  return count >= 2 && to_blame && grew_without_bound(snapshot, rule, snapshot.all_queues, queues)
             ? queues
             : Queues{};
}

// Whether the queue's released memory has built up to ledger::small_backlog_bytes, which is a
// warning. The layer asks nothing about the first 32 MiB, so only the rest has to be proven. Memory
// behind commands that were never flushed needs no proof, since a driver need not start those. It
// is bound enough that the two highest bursts are alike, however low they are.
bool is_small_backlog(const Snapshot& snapshot, const BacklogRule& rule,
                      const QueueSnapshot& queue) {
  const Load& load = queue.record.load;
  const bool is_waiting =
      load.peak_proven.bytes + rule.quiet_lead() >= ledger::small_backlog_bytes ||
      queue.record.peak_unflushed_bytes >= ledger::small_backlog_bytes;
  const bool has_bound =
      load.unwaited_bytes.is_steady() || is_bounded(rule, load, {&queue}) ||
      (load.held_bytes.is_steady() && queue.record.drained_by_question == 0) ||
      (is_one_of_many(snapshot, queue.record) && snapshot.all_queues.unwaited_bytes.is_steady());
  return !rule.users_limit && queue.index != 0 && !queue.record.depth_is_unknown() &&
         std::min(load.held_bytes.peak(), load.peak_lead.bytes) >= ledger::small_backlog_bytes &&
         rule.has_built_up(most_rounds({&queue})) && is_waiting && !has_bound;
}

bool is_among(const QueueSnapshot& queue, const std::vector<Overload>& overloads) {
  return std::ranges::any_of(overloads, [&](const Overload& overload) {
    return std::ranges::count(overload.queues, &queue) > 0;
  });
}

bool ran_far_ahead(const Snapshot& snapshot, const BacklogRule& rule, const QueueSnapshot& queue) {
  const Gauge& unwaited = rule.unwaited(queue.record.load);
  if (rule.users_limit) return unwaited.peak() > rule.threshold();
  // Memory must have risen over this many rounds of an enqueue and a release.
  constexpr std::uint64_t least_rising_steps = 16;
  return unwaited.peak() > rule.threshold() && rule.has_runaway_thread(queue.record.load) &&
         std::max(unwaited.current.rising, unwaited.highest.rising) >= least_rising_steps &&
         !shows_bound(unwaited, rule.threshold()) &&
         !is_one_of_equal_bursts(snapshot, rule, queue.record);
}

}  // namespace

std::vector<Overload> backlogs_in(const Snapshot& snapshot, const Options& options) {
  const auto rules = rules_in_force(snapshot, options);
  std::vector<Overload> backlogs;
  for (const QueueSnapshot& queue : snapshot.queues) {
    const auto* passed = std::ranges::find_if(
        rules, [&](const BacklogRule& rule) { return is_backlog(snapshot, rule, queue); });
    if (passed != rules.end()) backlogs.push_back({*passed, {&queue}, &queue.record.load});
  }
  for (const BacklogRule& rule : rules) {
    if (!backlogs.empty()) break;
    if (Queues queues = spread_backlog(snapshot, rule); !queues.empty())
      backlogs.push_back({rule, std::move(queues), &snapshot.all_queues});
  }
  const BacklogRule& by_bytes = rules.front();
  for (const QueueSnapshot& queue : snapshot.queues) {
    if (is_small_backlog(snapshot, by_bytes, queue) && !is_among(queue, backlogs))
      backlogs.push_back({by_bytes, {&queue}, &queue.record.load, true});
  }
  return backlogs;
}

std::vector<Overload> unwaited_in(const Snapshot& snapshot, const Options& options) {
  const auto rules = rules_in_force(snapshot, options);
  const std::vector<Overload> backlogs = backlogs_in(snapshot, options);
  std::vector<Overload> unwaited;
  for (const QueueSnapshot& queue : snapshot.queues) {
    const auto* passed = std::ranges::find_if(
        rules, [&](const BacklogRule& rule) { return ran_far_ahead(snapshot, rule, queue); });
    if (passed == rules.end() || is_among(queue, backlogs)) continue;
    unwaited.push_back({*passed, {&queue}, &queue.record.load});
  }
  return unwaited;
}

}  // namespace clleak
