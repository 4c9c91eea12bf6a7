// backlog: unfinished commands, or the released memory that they hold, grew with no sign of a
// bound.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/cli/findings/queue_groups.hpp"
#include "tools/cli/findings/queue_verdicts.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

using ledger::EnqueueSiteRecord;
using ledger::Load;

// Queues need not peak together, so their sum is held to the most that the process ever had.
std::uint64_t joint_peak(const Snapshot& snapshot, const std::vector<const QueueSnapshot*>& queues,
                         ledger::Gauge Load::*gauge, std::uint64_t lag_per_queue) {
  std::uint64_t sum = 0;
  std::uint64_t lag = 0;
  for (const QueueSnapshot* queue : queues) {
    sum += (queue->record.load.*gauge).peak();
    lag += queue->index != 0 ? lag_per_queue : 0;
  }
  const std::uint64_t most = (snapshot.all_queues.*gauge).peak();
  return sum <= most + lag ? sum : most;
}

void add_totals(const Audit& audit, const std::vector<QueueSet>& sets, QueueGroup& group) {
  std::map<std::size_t, std::vector<const QueueSnapshot*>> by_process;
  for (const std::size_t place : group.sets) {
    std::ranges::copy(sets[place].queues, std::back_inserter(by_process[sets[place].process]));
  }
  Finding& finding = group.finding;
  for (const auto& [process, queues] : by_process) {
    const Snapshot& snapshot = audit.snapshots[process];
    finding.count += joint_peak(snapshot, queues, &Load::depth, ledger::all_queues_step);
    finding.bytes += joint_peak(snapshot, queues, &Load::held_bytes, ledger::all_queues_byte_step);
    for (const QueueSnapshot* queue : queues) {
      const Load& load = queue->record.load;
      finding.figures["enqueued"] += load.enqueued;
      finding.figures["waits"] += load.waits;
      finding.figures["flushes"] += load.flushes;
      finding.figures["depth"] += load.depth.now;
      finding.figures["gates"] +=
          std::ranges::count_if(snapshot.gates, [&](const ledger::GateRecord& gate) {
            return gate.queue == queue->index && gate.event != 0;
          });
    }
  }
}

std::string summary_of(Finding& finding, const Overload& worst) {
  const std::string commands = counted(finding.count, "unfinished command");
  const std::string queues = counted(finding.figures["queues"], "queue");
  if (worst.limit) finding.figures["limit"] = *worst.limit;
  if (worst.measure == Measure::bytes) {
    return fmt::format(
        "{} of released memory piled up behind {} on {}, {}", byte_size(finding.bytes), commands,
        queues,
        worst.limit ? "past the limit of " + byte_size(*worst.limit) : "with no sign of a bound");
  }
  return fmt::format(
      "{} piled up on {}, {}", commands, queues,
      worst.limit ? "past the limit of " + with_commas(*worst.limit) : "with no sign of a bound");
}

void describe_work(Finding& finding, Measure measure) {
  const std::uint64_t waits = finding.figures["waits"];
  const std::uint64_t flushes = finding.figures["flushes"];
  const std::uint64_t depth = finding.figures["depth"];
  finding.details.push_back(
      {"work",
       fmt::format(
           "{} enqueued with {} and {}; {}", counted(finding.figures["enqueued"], "command"),
           waits == 0 ? "no wait" : counted(waits, "wait"),
           flushes == 0 ? "no flush" : counted(flushes, "flush"),
           depth == 0 ? "all finished in the end" : with_commas(depth) + " still unfinished")});
  if (measure == Measure::commands && finding.bytes > 0) {
    finding.details.push_back(
        {"held", "up to " + byte_size(finding.bytes) + " that the program had released"});
  }
  if (finding.figures["gates"] > 0) {
    finding.details.push_back({"blocked", "by a pending user event; see the stalled finding"});
  }
}

void describe_climb(Finding& finding, const ledger::Episode& climb) {
  const ledger::Nanoseconds length = climb.peak - climb.start;
  const double enqueued = per_second(climb.enqueued, length);
  const double finished = per_second(climb.finished, length);
  const ledger::Nanoseconds since_wait =
      climb.peak - (climb.last_wait != 0 ? climb.last_wait : climb.start);
  finding.figures["enqueued_per_second"] = static_cast<std::uint64_t>(std::llround(enqueued));
  finding.figures["finished_per_second"] = static_cast<std::uint64_t>(std::llround(finished));
  finding.figures["microseconds_since_wait"] = since_wait / 1000;
  finding.details.push_back(
      {"rates", fmt::format("{} enqueued and {} finished per second, for {}", rounded(enqueued),
                            rounded(finished), duration(length))});
  finding.details.push_back(
      {"at peak",
       (climb.last_wait != 0 ? "the last wait was " + duration(since_wait) + " ago"
                             : "it had never waited") +
           (climb.flushes == 0 ? ", and had never flushed, so a driver may not have started"
                               : "")});

  std::vector<std::string> readings;
  const auto add = [&](const char* figure, std::uint64_t bytes, const char* when) {
    if (bytes == 0) return;
    finding.figures[figure] = bytes;
    readings.push_back(byte_size(bytes) + when);
  };
  add("memory_before", climb.memory_before, " before the climb");
  add("memory_at_peak", climb.memory_at_peak, " at its peak");
  add("memory_after", climb.memory_after, " after the drain");
  if (!readings.empty()) finding.details.push_back({"memory", listed(readings)});
}

std::string advice_for(const Overload& worst) {
  if (worst.measure == Measure::bytes) {
    return "Wait every few passes, or reuse the memory: a release frees nothing until its commands "
           "finish.";
  }
  return fmt::format("Wait now and then, say with clFinish every {}; clFlush does not wait.",
                     counted(std::min<std::uint64_t>(worst.limit.value_or(1000), 1000), "command"));
}

}  // namespace

std::vector<Finding> find_backlogs(const Audit& audit) {
  std::vector<Overload> backlogs;
  std::vector<QueueSet> sets;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const Overload& backlog : backlogs_in(audit.snapshots[process], audit.options)) {
      backlogs.push_back(backlog);
      sets.push_back({process, backlog.queues,
                      backlog.measure == Measure::bytes ? &EnqueueSiteRecord::peak_held_bytes
                                                        : &EnqueueSiteRecord::peak_depth});
    }
  }

  std::vector<Finding> findings;
  for (QueueGroup& group : group_queues(audit, sets, &EnqueueSiteRecord::peak_depth)) {
    const Overload& worst = backlogs[std::ranges::max(group.sets, {}, [&](std::size_t place) {
      const Overload& backlog = backlogs[place];
      const bool by_bytes = backlog.measure == Measure::bytes;
      return std::pair(by_bytes,
                       (by_bytes ? backlog.load->held_bytes : backlog.load->depth).peak());
    })];
    add_totals(audit, sets, group);
    Finding& finding = group.finding;
    finding.kind = "backlog";
    finding.severity = Severity::error;
    finding.summary = summary_of(finding, worst);
    describe_work(finding, worst.measure);
    describe_climb(finding, worst.load->worst);
    finding.advice = advice_for(worst);
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clleak
