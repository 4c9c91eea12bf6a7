#include "tools/cli/findings/queue_verdicts.hpp"

#include <algorithm>

#include "tools/cli/findings/bounds.hpp"

namespace clleak {
namespace {

using ledger::Gauge;
using ledger::Load;
using Queues = std::vector<const QueueSnapshot*>;

// The two measures follow one rule, over different figures.
struct Scale {
  Measure measure;
  Gauge Load::*actual;
  Gauge Load::*lead;
  std::uint64_t threshold;
  std::optional<std::uint64_t> limit;

  [[nodiscard]] bool is_bounded(const Load& load) const {
    return shows_bound(load.*actual, threshold) || shows_bound(load.*lead, threshold);
  }
  [[nodiscard]] bool is_unbounded(const Load& load) const {
    return (load.*actual).peak() > threshold && !is_bounded(load);
  }
};

// Bytes come first: where both apply, they are what fills the memory.
std::array<Scale, 2> scales_for(const Snapshot& snapshot, const Options& options) {
  return {Scale{Measure::bytes, &Load::held_bytes, &Load::lead_bytes, ledger::backlog_bytes,
                options.max_held_bytes ? options.max_held_bytes : snapshot.max_held_bytes},
          Scale{Measure::commands, &Load::depth, &Load::lead, ledger::backlog_depth,
                options.max_in_flight ? options.max_in_flight : snapshot.max_in_flight}};
}

// One large release, or a few from different lines, is no growth.
bool came_in_rounds(const Queues& queues) {
  std::map<ledger::Index, std::uint64_t> rounds;
  for (const QueueSnapshot* queue : queues) {
    for (const auto& site : queue->sites) {
      if ((rounds[site.stack] += site.peak_rounds) >= ledger::least_rounds) return true;
    }
  }
  return false;
}

// A memory cap can end a process long before the usual threshold.
bool failed_while_filling(const Snapshot& snapshot, const Load& load) {
  const Process& process = snapshot.process;
  const bool failed = process.ended != Ending::running && process.status != 0;
  const Gauge& held = load.held_bytes;
  const std::uint64_t memory = std::max(snapshot.memory, load.worst.memory_at_peak);
  return failed && held.current.peak >= std::max(ledger::backlog_bytes / 8, memory / 4) &&
         held.current.peak / 2 >= held.highest.peak && !held.levelled_off() &&
         !load.lead_bytes.is_steady();
}

bool has_grown(const Snapshot& snapshot, const Scale& scale, const Load& load,
               const Queues& queues) {
  if (scale.measure == Measure::commands) return scale.is_unbounded(load);
  return came_in_rounds(queues) &&
         (scale.is_unbounded(load) || failed_while_filling(snapshot, load));
}

// A program may make a new queue for each of its equal bursts.
bool is_one_of_equal_bursts(const Snapshot& snapshot, const Scale& scale,
                            const ledger::QueueRecord& queue) {
  return snapshot.stacks[queue.stack].counts.created.count >= 2 && queue.released != 0 &&
         queue.load.depth.now == 0 &&
         (repeats(snapshot.all_queues.*scale.actual, scale.threshold) ||
          repeats(snapshot.all_queues.*scale.lead, scale.threshold));
}

bool is_backlog(const Snapshot& snapshot, const Scale& scale, const QueueSnapshot& queue) {
  const Load& load = queue.record.load;
  if (queue.index == 0 || queue.record.depth_is_unknown()) return false;
  if (scale.limit) return (load.*scale.actual).peak() > *scale.limit;
  return has_grown(snapshot, scale, load, {&queue}) &&
         !is_one_of_equal_bursts(snapshot, scale, queue.record);
}

// The queues that have no bound of their own, if between them they are a backlog.
Queues spread_backlog(const Snapshot& snapshot, const Scale& scale) {
  if (scale.limit) return {};
  Queues queues;
  std::uint64_t count = 0;
  std::uint64_t sum = 0;
  for (const QueueSnapshot& queue : snapshot.queues) {
    const Load& load = queue.record.load;
    const bool has_own_bound =
        queue.index != 0 && (load.is_kept_in_check() || scale.is_bounded(load));
    if ((load.*scale.actual).peak() == 0 || has_own_bound || queue.record.depth_is_unknown())
      continue;
    queues.push_back(&queue);
    count += queue.record.queues;
    sum += (load.*scale.actual).peak();
  }
  const bool to_blame =
      sum > std::min(scale.threshold, (snapshot.all_queues.*scale.actual).peak() / 4 * 3);
  return count >= 2 && to_blame && has_grown(snapshot, scale, snapshot.all_queues, queues)
             ? queues
             : Queues{};
}

bool is_among(const QueueSnapshot& queue, const std::vector<Overload>& overloads) {
  return std::ranges::any_of(overloads, [&](const Overload& overload) {
    return std::ranges::count(overload.queues, &queue) > 0;
  });
}

bool ran_far_ahead(const Snapshot& snapshot, const Scale& scale, const QueueSnapshot& queue) {
  const Gauge& lead = queue.record.load.*scale.lead;
  if (scale.limit) return lead.peak() > *scale.limit;
  constexpr std::uint64_t long_run = 16;
  return lead.peak() > scale.threshold &&
         std::max(lead.current.rising, lead.highest.rising) >= long_run &&
         !shows_bound(lead, scale.threshold) &&
         !is_one_of_equal_bursts(snapshot, scale, queue.record);
}

}  // namespace

std::vector<Overload> backlogs_in(const Snapshot& snapshot, const Options& options) {
  const auto scales = scales_for(snapshot, options);
  std::vector<Overload> backlogs;
  for (const QueueSnapshot& queue : snapshot.queues) {
    const auto* passed = std::ranges::find_if(
        scales, [&](const Scale& scale) { return is_backlog(snapshot, scale, queue); });
    if (passed != scales.end())
      backlogs.push_back({passed->measure, {&queue}, &queue.record.load, passed->limit});
  }
  for (const Scale& scale : scales) {
    if (!backlogs.empty()) break;
    if (Queues queues = spread_backlog(snapshot, scale); !queues.empty()) {
      backlogs.push_back({scale.measure, std::move(queues), &snapshot.all_queues, {}});
    }
  }
  return backlogs;
}

std::vector<Overload> unwaited_in(const Snapshot& snapshot, const Options& options) {
  const auto scales = scales_for(snapshot, options);
  const std::vector<Overload> backlogs = backlogs_in(snapshot, options);
  std::vector<Overload> unwaited;
  for (const QueueSnapshot& queue : snapshot.queues) {
    const auto* passed = std::ranges::find_if(
        scales, [&](const Scale& scale) { return ran_far_ahead(snapshot, scale, queue); });
    if (passed == scales.end() || is_among(queue, backlogs)) continue;
    unwaited.push_back({passed->measure, {&queue}, &queue.record.load, passed->limit});
  }
  return unwaited;
}

}  // namespace clleak
