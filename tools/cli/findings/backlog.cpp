// backlog: unfinished commands, or the released memory behind them, grew with no sign of a bound.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "tools/cli/evidence/queue_groups.hpp"
#include "tools/cli/evidence/queue_verdicts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::backlog {
namespace {

using ledger::EnqueueSiteRecord;
using ledger::Load;

// Queues need not peak together, so their sum is capped at the most that the process ever had.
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

void add_totals(const Snapshot& snapshot, const std::vector<const QueueSnapshot*>& queues,
                Part& part) {
  part.count = joint_peak(snapshot, queues, &Load::depth, ledger::all_queues_step);
  part.bytes = joint_peak(snapshot, queues, &Load::held_bytes, ledger::all_queues_byte_step);
  ledger::Work proven{};
  for (const QueueSnapshot* queue : queues) {
    const Load& load = queue->record.load;
    part.figures[Figure::enqueued] += load.enqueued;
    part.figures[Figure::waits] += load.waits;
    part.figures[Figure::flushes] += load.flushes;
    part.figures[Figure::depth] += load.depth.now;
    part.figures[Figure::proven_depth] += load.proven.commands;
    if (queue->record.proof_is_sampled == 0) proven += load.peak_proven;
    part.figures[Figure::gates] += std::ranges::count_if(
        snapshot.user_event_waits,
        [&](const auto& wait) { return wait.queue == queue->index && wait.event != 0; });
  }
  part.figures[Figure::proven] = std::min(proven.commands, part.count);
  part.figures[Figure::proven_bytes] = std::min(proven.bytes, part.bytes);
}

void add_worst_burst(const ledger::WorstBurst& burst, Figures& figures) {
  const ledger::Nanoseconds length = burst.peak - burst.start;
  const auto rate = [&](std::uint64_t commands) {
    return static_cast<std::uint64_t>(std::llround(per_second(commands, length)));
  };
  figures[Figure::burst_enqueued] = burst.enqueued;
  figures[Figure::burst_finished] = burst.finished;
  figures[Figure::burst_nanoseconds] = length;
  figures[Figure::enqueued_per_second] = rate(burst.enqueued);
  figures[Figure::finished_per_second] = rate(burst.finished);
  figures[Figure::waited_before_peak] = burst.last_wait != 0 ? 1 : 0;
  figures[Figure::flushed_before_peak] = burst.flushes != 0 ? 1 : 0;
  figures[Figure::microseconds_since_wait] =
      (burst.peak - (burst.last_wait != 0 ? burst.last_wait : burst.start)) / 1000;
  if (burst.memory_before != 0) figures[Figure::memory_before] = burst.memory_before;
  if (burst.memory_at_peak != 0) figures[Figure::memory_at_peak] = burst.memory_at_peak;
  if (burst.memory_after != 0) figures[Figure::memory_after] = burst.memory_after;
}

ledger::Work proven_peak(const Finding& finding) {
  return {finding.figure(Figure::proven), finding.figure(Figure::proven_bytes)};
}

// If so, the summary gives the proven figures. Otherwise it says what was not waited for.
bool is_nearly_all_proven(const Finding& finding) {
  const ledger::BacklogRule rule{finding.measure == Measure::bytes ? Measure::bytes
                                                                   : Measure::commands};
  const std::uint64_t whole = rule.of({finding.count, finding.bytes});
  return rule.of(proven_peak(finding)) >= whole - whole / 16;
}

std::string summary_of(const Finding& finding) {
  const bool by_bytes = finding.measure == Measure::bytes;
  const bool is_proven = is_nearly_all_proven(finding);
  const ledger::Work work =
      is_proven ? proven_peak(finding) : ledger::Work{finding.count, finding.bytes};
  const bool is_less = by_bytes ? work.bytes < finding.bytes : work.commands < finding.count;
  const char* at_least = is_less ? "at least " : "";
  const std::string commands = commands_in_flight(work.commands, is_proven ? work.commands : 0);
  const std::string queues = counted(finding.figure(Figure::queues), "queue");
  const std::string why = finding.has(Figure::limit)
                              ? "past the limit of " + (by_bytes ? byte_size : with_commas)(
                                                           finding.figure(Figure::limit))
                              : "with no sign of a bound";
  return by_bytes ? fmt::format("{}{} of released memory piled up behind {} on {}, {}", at_least,
                                byte_size(work.bytes), commands, queues, why)
                  : fmt::format("{}{} piled up on {}, {}", at_least, commands, queues, why);
}

void describe_proof(const Finding& finding, std::vector<Detail>& details) {
  if (is_nearly_all_proven(finding)) return;
  const ledger::Work proven = proven_peak(finding);
  if (finding.has(Figure::unflushed_bytes)) {
    details.push_back({Label::cause, byte_size(finding.figure(Figure::unflushed_bytes)) +
                                         " of it was held by commands that had not been flushed. A "
                                         "driver need not start those."});
  } else if (proven.commands != 0) {
    details.push_back(
        {Label::work,
         fmt::format(
             "at least {} were unfinished at once{}", with_commas(proven.commands),
             finding.measure == Measure::bytes ? ", and held " + byte_size(proven.bytes) : "")});
  }
  details.push_back({Label::caveat,
                     "clleak cannot tell just how many were unfinished. It seldom asks, since "
                     "asking can flush a queue."});
}

std::string state_at_end(const Finding& finding) {
  const std::uint64_t depth = finding.figure(Figure::depth);
  if (depth == 0) return "all finished in the end";
  const bool is_proven = finding.figure(Figure::proven_depth) >= depth;
  // Of those that the layer has seen finish, some may not have been waited for either.
  return is_proven ? with_commas(depth) + " still unfinished"
                   : "at least " + with_commas(depth) + " not waited for";
}

void describe_work(const Finding& finding, std::vector<Detail>& details) {
  const auto some = [&](Figure figure, const std::string& noun) {
    return finding.figure(figure) == 0 ? "no " + noun : counted(finding.figure(figure), noun);
  };
  details.push_back(
      {Label::work,
       fmt::format("{} enqueued with {}{}; {}",
                   counted(finding.figure(Figure::enqueued), "command"),
                   some(Figure::waits, "wait"),
                   finding.has(Figure::flushes) ? " and " + some(Figure::flushes, "flush") : "",
                   state_at_end(finding))});
  if (finding.measure != Measure::bytes && finding.bytes > 0)
    details.push_back({Label::work, "they held up to " + byte_size(finding.bytes) +
                                        " that the program had released"});
  if (finding.figure(Figure::gates) > 0)
    details.push_back(
        {Label::cause,
         "A user event that is not set holds the commands up; see the stalled finding."});
}

void describe_worst_burst(const Finding& finding, std::vector<Detail>& details) {
  if (!finding.has(Figure::burst_nanoseconds)) return;
  const std::uint64_t length = finding.figure(Figure::burst_nanoseconds);
  const auto rate = [&](Figure figure) {
    return rounded(per_second(finding.figure(figure), length));
  };
  const std::string finished =
      is_nearly_all_proven(finding) ? " and " + rate(Figure::burst_finished) + " finished" : "";
  details.push_back(
      {Label::trend, fmt::format("{} commands enqueued{} per second, for {}",
                                 rate(Figure::burst_enqueued), finished, duration(length))});
  std::string cause = "The program had never waited when the backlog peaked.";
  if (finding.figure(Figure::waited_before_peak) != 0) {  // a wait flushes too
    cause = "The program's last wait was " +
            duration(finding.figure(Figure::microseconds_since_wait) * 1000) +
            " before the backlog peaked.";
  } else if (finding.figure(Figure::flushed_before_peak) == 0) {
    cause += " It had never flushed either, so the driver may not have started the commands.";
  }
  details.push_back({Label::cause, cause});

  std::vector<std::string> readings;
  const auto add = [&](Figure figure, const char* when) {
    if (finding.has(figure)) readings.push_back(byte_size(finding.figure(figure)) + when);
  };
  add(Figure::memory_before, " before the backlog");
  add(Figure::memory_at_peak, " at its peak");
  add(Figure::memory_after, " once it had drained");
  if (!readings.empty()) details.push_back({Label::memory, "the process had " + listed(readings)});
}

std::string advice_for(const Finding& finding) {
  if (finding.measure == Measure::bytes) {
    return "Wait every few passes, or reuse the memory: a release frees nothing until its commands "
           "finish.";
  }
  std::uint64_t interval = 1000;
  if (finding.has(Figure::limit)) interval = std::min(interval, finding.figure(Figure::limit));
  return fmt::format("Wait now and then, say with clFinish every {}; clFlush does not wait.",
                     counted(interval, "command"));
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  std::vector<Overload> backlogs;
  std::vector<QueueSet> sets;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const Overload& backlog : backlogs_in(audit.snapshots[process], audit.options)) {
      backlogs.push_back(backlog);
      sets.push_back({process, backlog.queues,
                      backlog.rule.measure == Measure::bytes ? &EnqueueSiteRecord::peak_held_bytes
                                                             : &EnqueueSiteRecord::peak_depth});
    }
  }

  std::vector<Part> parts;
  for (QueueGroup& group : group_queues(audit, sets, &EnqueueSiteRecord::peak_depth)) {
    const Overload& worst = backlogs[std::ranges::max(group.sets, {}, [&](std::size_t set) {
      const ledger::BacklogRule& rule = backlogs[set].rule;
      return std::tuple(!backlogs[set].is_small, rule.measure,
                        rule.unfinished(*backlogs[set].load).peak());
    })];
    std::vector<const QueueSnapshot*> queues;
    for (const std::size_t set : group.sets)
      std::ranges::copy(sets[set].queues, std::back_inserter(queues));
    Part& part = parts.emplace_back(std::move(group.part));
    add_totals(audit.snapshots[part.processes.front()], queues, part);
    if (worst.is_small) part.severity = Severity::warning;
    part.measure = worst.rule.measure;
    if (worst.rule.users_limit) part.figures[Figure::limit] = *worst.rule.users_limit;
    if (const std::uint64_t unflushed = worst.queues.front()->record.peak_unflushed_bytes;
        worst.is_small && unflushed >= ledger::small_backlog_bytes)
      part.figures[Figure::unflushed_bytes] = unflushed;
    add_worst_burst(worst.load->worst, part.figures);
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  std::vector<Detail> details = details_of_kernels(finding);
  describe_work(finding, details);
  describe_proof(finding, details);
  describe_worst_burst(finding, details);
  return {summary_of(finding), details, advice_for(finding)};
}

const Traits traits = {.is_free = nullptr};

}  // namespace clleak::kinds::backlog
