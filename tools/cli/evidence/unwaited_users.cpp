#include "tools/cli/evidence/unwaited_users.hpp"

#include <algorithm>

#include "tools/cli/evidence/queue_groups.hpp"

namespace clleak {
namespace {

// A command has a few buffers, and a buffer has a few commands. So if one pile is the cause of the
// other, their sizes are within a small factor.
bool are_in_step(std::uint64_t objects, std::uint64_t commands) {
  constexpr std::uint64_t fewest = 4;
  constexpr std::uint64_t a_few = 8;
  return std::min(objects, commands) >= fewest && objects / a_few <= commands &&
         commands / a_few <= objects;
}

// To give a buffer back when its command ends, a pool has to set a callback or to poll.
bool has_watched_commands(const Snapshot& snapshot, const QueueSnapshot& queue, SiteFigure count) {
  return std::ranges::any_of(queue.sites, [&](const ledger::EnqueueSiteRecord& site) {
    return site.*count != 0 && snapshot.stacks[site.stack].counts.is_watched != 0;
  });
}

void add_commands(const Audit& audit, const QueueSnapshot& queue, SiteFigure count,
                  std::uint64_t commands, Part& part) {
  const std::size_t process = part.processes.front();
  const auto& busiest = *std::ranges::max_element(queue.sites, {}, count);
  add_related(part, path_of(audit, Role::enqueued, process, busiest.stack, {busiest.*count, 0}));
  part.figures[Figure::unwaited] = commands;
  if (has_watched_commands(audit.snapshots[process], queue, count))
    part.figures[Figure::pooled] = 1;
}

}  // namespace

void add_unwaited_users(const Audit& audit, const QueueSnapshot& queue, std::uint64_t in_use,
                        Part& part) {
  const ledger::Load& load = queue.record.load;
  if (in_use < part.count - part.count / 4 || !are_in_step(in_use, load.depth.now)) return;
  add_commands(audit, queue, &ledger::EnqueueSiteRecord::depth, load.depth.now, part);
  // Or it gives them back at each wait, and so has none left from before the last.
  if (load.waits > 0 && in_use == part.count && part.figure(Figure::created) > part.count)
    part.figures[Figure::pooled] = 1;
}

// An ordinary leak in a loop that waits only at its end looks the same, so it takes a sign of a
// pool.
void add_past_unwaited_users(const Audit& audit, const QueueSnapshot& queue, std::uint64_t count,
                             Interval numbers, Part& part) {
  constexpr SiteFigure peak_depth = &ledger::EnqueueSiteRecord::peak_depth;
  const ledger::Gauge& depth = queue.record.load.depth;
  if (part.has(Figure::unwaited) || count < part.count - part.count / 4 || depth.is_steady() ||
      numbers.length() > depth.peak() || !are_in_step(count, depth.peak()) ||
      !has_watched_commands(audit.snapshots[part.processes.front()], queue, peak_depth))
    return;
  add_commands(audit, queue, peak_depth, depth.peak(), part);
}

void add_unwaited_users_at_peak(const Audit& audit, std::uint64_t peak, Part& part) {
  for (const QueueSnapshot& queue : audit.snapshots[part.processes.front()].queues) {
    const ledger::Gauge& depth = queue.record.load.depth;
    if (!depth.is_steady() && are_in_step(peak, depth.peak()))
      return add_commands(audit, queue, &ledger::EnqueueSiteRecord::peak_depth, depth.peak(), part);
  }
}

}  // namespace clleak
