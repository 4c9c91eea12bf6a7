// unfinished-at-exit: the process ended with commands that the program never waited for. That is
// the same in every run, whether or not the device had caught up.
#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/evidence/deaths.hpp"
#include "tools/cli/evidence/failed_calls.hpp"
#include "tools/cli/evidence/queue_groups.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::unfinished_at_exit {
namespace {

bool has_last_wait_failed(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.failures, [&](const ledger::FailureRecord& failure) {
    return failure.launches != 0 && !was_survived(snapshot, failure);
  });
}

void add_ending(const Snapshot& snapshot, Part& part) {
  const Process& process = snapshot.process;
  if (process.ended == Ending::exit ||
      (process.ended == Ending::no_exit_hook && process.has_ended_itself()))
    part.figures[Figure::exited] = 1;
  if (is_waiting(snapshot)) part.figures[Figure::in_wait] = 1;
  if (has_last_wait_failed(snapshot)) part.figures[Figure::wait_failed] = 1;
}

std::string title_of(const Finding& finding) {
  const std::string commands = fmt::format("{} on {}", counted(finding.count, "command"),
                                           counted(finding.figure(Figure::queues), "queue"));
  const std::string left = ", with " + commands + " not known to have finished";
  if (finding.has(Figure::in_wait)) return "the process ended in a wait" + left;
  if (finding.has(Figure::wait_failed)) return "the program's last wait failed" + left;
  return "the program never waited for " + commands;
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  constexpr SiteFigure unwaited = &ledger::EnqueueSiteRecord::unwaited;
  std::vector<QueueSet> sets;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    if (audit.snapshots[process].process.ended == Ending::running) continue;
    for (const QueueSnapshot& queue : audit.snapshots[process].queues) {
      if (queue.record.unwaited_work > 0) sets.push_back({process, {&queue}, unwaited});
    }
  }

  std::vector<Part> parts;
  for (QueueGroup& group : group_queues(audit, sets, unwaited)) {
    Part& part = parts.emplace_back(std::move(group.part));
    for (const Related* path : part.with_role(Role::enqueued)) part.count += path->count;
    const Process& process = audit.snapshots[part.processes.front()].process;
    add_ending(audit.snapshots[part.processes.front()], part);
    for (const std::size_t set : group.sets) {
      if (const std::uint64_t results = sets[set].queues.front()->record.unwaited_results)
        part.figures[Figure::results] += results;
    }
    // Nothing can see what the other commands do, once the program has gone.
    if (process.ended == Ending::exit && !part.has(Figure::results)) part.severity = Severity::note;
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  std::vector<Detail> details = details_of_kernels(finding);
  if (finding.has(Figure::results))
    details.push_back(
        {Label::effect,
         with_commas(finding.figure(Figure::results)) +
             " of them should have brought data to the host. That data may never have arrived."});
  return {title_of(finding), details,
          finding.has(Figure::exited) && !finding.has(Figure::wait_failed)
              ? "Call clFinish before the program ends, or they may not run; releasing a queue "
                "does not wait."
              : "If the process hung or crashed, look at these commands first."};
}

const Traits traits = {.is_free = nullptr, .spares_death_tests = true};

}  // namespace clleak::kinds::unfinished_at_exit
