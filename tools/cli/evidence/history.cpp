#include "tools/cli/evidence/history.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "common/ledger/failure_words.hpp"
#include "tools/cli/evidence/failed_calls.hpp"
#include "tools/cli/evidence/memory_owners.hpp"
#include "tools/cli/evidence/timeline.hpp"

namespace clleak {
namespace {

using TimelineRows = std::vector<TimelineRow>;

bool is_all_zero(const Series& series) {
  return std::ranges::all_of(series, [](std::uint64_t value) { return value == 0; });
}

// Memory objects come and go between samples, so a sample's figure moves as the moments do.
History::Objects objects_over_time(const Snapshot& snapshot, const TimelineRows& rows,
                                   std::size_t type) {
  History::Objects objects;
  objects.object = static_cast<ObjectType>(type);
  for (const TimelineRow& row : rows) {
    ledger::Amount live = row.sample->types.at(type).live;
    ledger::Amount memory{};
    std::uint64_t listed_bytes = 0;
    for (const auto& [stack, count, bytes] : row.moment->holdings) {
      listed_bytes += bytes;
      if (objects.object == snapshot.stacks[stack].counts.type) memory += {count, bytes};
    }
    if (listed_bytes == row.moment->level.bytes)
      live = (live += memory).less(row.sample->memory_by_type.at(type));
    objects.count.push_back(live.count);
    objects.bytes.push_back(live.bytes);
  }
  if (is_all_zero(objects.bytes)) objects.bytes.clear();
  return objects;
}

History::Queue queue_over_time(const Audit& audit, std::size_t process, const TimelineRows& rows,
                               std::size_t slot) {
  const ledger::Column& column = audit.snapshots[process].queue_columns.at(slot);
  History::Queue queue;
  queue.created = shortened(audit.stack(process, column.stack), 1);
  for (const TimelineRow& row : rows) {
    if (row.covering->serial < column.since) continue;
    queue.depth.push_back(row.covering->queues.at(slot).depth);
    queue.held_bytes.push_back(row.covering->queues.at(slot).held_bytes);
  }
  queue.first = rows.size() - queue.depth.size();
  return queue;
}

// The largest first. Each costs a symbol lookup, and a number for each row.
std::vector<ledger::Index> largest_holders(const Snapshot& snapshot) {
  constexpr std::size_t most = 500;
  std::map<ledger::Index, std::uint64_t> highest;
  for (const Moment& moment : snapshot.moments) {
    for (const ledger::Holding& holding : moment.holdings)
      highest[holding.stack] = std::max(highest[holding.stack], holding.bytes);
  }
  std::vector<ledger::Index> stacks;
  stacks.reserve(highest.size());
  for (const auto& [stack, bytes] : highest) stacks.push_back(stack);
  std::ranges::stable_sort(stacks, std::greater(),
                           [&](ledger::Index stack) { return highest[stack]; });
  stacks.resize(std::min(stacks.size(), most));
  return stacks;
}

std::vector<History::Path> paths_over_time(const Audit& audit, std::size_t process,
                                           const TimelineRows& rows) {
  const Snapshot& snapshot = audit.snapshots[process];
  std::vector<History::Path> paths;
  std::map<ledger::Index, std::size_t> positions;
  for (const ledger::Index stack : largest_holders(snapshot)) {
    positions[stack] = paths.size();
    History::Path& path = paths.emplace_back();
    path.object = snapshot.stacks[stack].counts.type;
    path.stack =
        shortened(audit.stack(process, stack), static_cast<std::size_t>(audit.options.num_callers));
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const ledger::Holding& holding : rows[row].moment->holdings) {
      if (!positions.contains(holding.stack)) continue;
      History::Path& path = paths[positions[holding.stack]];
      if (path.bytes.empty()) {
        path.first = row;
        path.bytes.resize(rows.size() - row);
      }
      path.bytes[row - path.first] = holding.bytes;
    }
  }
  return paths;
}

// The first few, and those that have what was live.
std::vector<History::Failure> failures_to_mark(const Snapshot& snapshot) {
  constexpr std::size_t most = 16;
  const ledger::FailureRecord* leading = leading_failure(snapshot);
  std::vector<History::Failure> failures;
  for (const ledger::FailureRecord& failure : snapshot.failures) {
    if (failures.size() >= most && failure.moment == 0) continue;
    failures.push_back({failure.time / 1000, snapshot.stacks[failure.stack].call,
                        error_name(failure.error), failure.requested_bytes, failure.device_memory,
                        failure.largest_allocation, &failure == leading});
  }
  return failures;
}

void add_totals(const TimelineRows& rows, History& history) {
  std::uint64_t calls = 0;  // a thread can be overtaken between its call and its sample
  std::uint64_t held_before = 0;
  for (const TimelineRow& row : rows) {
    const ledger::SampleRecord& sample = *row.sample;
    const ledger::MemoryLevel& level = row.moment->level;
    history.microseconds.push_back(row.time / 1000);
    history.calls.push_back(calls = std::max(calls, sample.calls));
    history.memory.push_back(sample.memory.total);
    history.depth.push_back(row.covering->all_queues.depth);
    history.proven_depth.push_back(row.covering->all_queues.proven_depth);
    history.held_bytes.push_back(
        std::max({row.is_sampled ? sample.all_queues.held_bytes : 0,
                  std::exchange(held_before, level.held_bytes), level.held_bytes}));
    history.live_bytes.push_back(level.bytes);
    history.highest_bytes.push_back(row.highest_bytes);
    history.released_bytes.push_back(level.held_bytes);
  }
  if (is_all_zero(history.released_bytes)) history.released_bytes.clear();
}

OwnersOverTime owners_over_time(const Snapshot& snapshot, const TimelineRows& rows) {
  const std::vector<ledger::HeapReadingRecord>& readings = snapshot.heap.readings;
  OwnersOverTime owners;
  std::size_t latest = 0;
  for (const TimelineRow& row : rows) {
    while (latest + 1 < readings.size() &&
           (readings[latest + 1].time <= row.time || &row == &rows.back()))
      ++latest;
    const MemoryOwners now = owners_at(snapshot, readings[latest]);
    owners.objects.push_back(now.objects);
    owners.held.push_back(now.held);
    owners.driver.push_back(now.driver);
    owners.program.push_back(now.program);
    owners.rest.push_back(now.rest);
    owners.unowned.push_back(now.unowned);
  }
  return owners;
}

}  // namespace

History history_of(const Audit& audit, std::size_t process) {
  const Snapshot& snapshot = audit.snapshots[process];
  const auto [rows, resolution] = timeline_of(snapshot);
  History history;
  add_totals(rows, history);
  for (std::size_t type = 0; type < ledger::object_type_count; ++type) {
    History::Objects objects = objects_over_time(snapshot, rows, type);
    if (!is_all_zero(objects.count)) history.objects.push_back(std::move(objects));
  }
  for (std::size_t slot = 0; slot < ledger::queue_columns; ++slot) {
    if (snapshot.queue_columns.at(slot).since != 0)
      history.queues.push_back(queue_over_time(audit, process, rows, slot));
  }
  history.paths = paths_over_time(audit, process, rows);
  history.resolution_microseconds = resolution / 1000;
  history.peak_microseconds = snapshot.peak.time / 1000;
  history.failures = failures_to_mark(snapshot);
  if (!snapshot.heap.readings.empty()) history.owners = owners_over_time(snapshot, rows);
  return history;
}

}  // namespace clleak
