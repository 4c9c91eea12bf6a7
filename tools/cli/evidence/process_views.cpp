#include "tools/cli/evidence/process_views.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "common/ledger/failure_words.hpp"
#include "tools/cli/evidence/creation_sites.hpp"

namespace clleak {
namespace {

using ledger::SampleRecord;

bool is_all_zero(const Series& series) {
  return std::ranges::all_of(series, [](std::uint64_t value) { return value == 0; });
}

History::Objects objects_over_time(const Snapshot& snapshot, std::size_t type) {
  History::Objects objects;
  objects.object = static_cast<ObjectType>(type);
  for (const SampleRecord& sample : snapshot.samples) {
    objects.count.push_back(sample.types.at(type).live.count);
    objects.bytes.push_back(sample.types.at(type).live.bytes);
  }
  if (is_all_zero(objects.bytes)) objects.bytes.clear();
  return objects;
}

History::Queue queue_over_time(const Audit& audit, std::size_t process, std::size_t slot) {
  const Snapshot& snapshot = audit.snapshots[process];
  const ledger::Column& column = snapshot.queue_columns.at(slot);
  History::Queue queue;
  queue.created = shortened(audit.stack(process, column.stack), 1);
  for (const SampleRecord& sample : snapshot.samples) {
    if (sample.serial < column.since) continue;
    queue.depth.push_back(sample.queues.at(slot).depth);
    queue.held_bytes.push_back(sample.queues.at(slot).held_bytes);
  }
  queue.first = snapshot.samples.size() - queue.depth.size();
  return queue;
}

History::Path path_over_time(const Audit& audit, std::size_t process, std::size_t slot) {
  const Snapshot& snapshot = audit.snapshots[process];
  const ledger::Column& column = snapshot.memory_columns.at(slot);
  History::Path path;
  path.object = snapshot.stacks[column.stack].counts.type;
  path.stack = shortened(audit.stack(process, column.stack),
                         static_cast<std::size_t>(audit.options.num_callers));
  for (const SampleRecord& sample : snapshot.samples) {
    if (sample.serial >= column.since) path.bytes.push_back(sample.site_memory.at(slot).bytes);
  }
  path.first = snapshot.samples.size() - path.bytes.size();
  return path;
}

std::vector<History::Failure> first_failures(const Snapshot& snapshot) {
  constexpr std::size_t most = 16;
  std::vector<History::Failure> failures;
  for (const ledger::FailureRecord& failure : snapshot.failures) {
    if (failures.size() < most || failure.has_live_counts != 0)
      failures.push_back(
          {failure.time / 1000, snapshot.stacks[failure.stack].call, error_name(failure.error)});
  }
  return failures;
}

}  // namespace

History history_of(const Audit& audit, std::size_t process) {
  const Snapshot& snapshot = audit.snapshots[process];
  History history;
  std::uint64_t calls = 0;  // a thread can be overtaken between its call and its sample
  for (const SampleRecord& sample : snapshot.samples) {
    history.microseconds.push_back(sample.time / 1000);
    history.calls.push_back(calls = std::max(calls, sample.calls));
    history.memory.push_back(sample.memory.total);
    history.depth.push_back(sample.all_queues.depth);
    history.proven_depth.push_back(sample.all_queues.proven_depth);
    history.held_bytes.push_back(sample.all_queues.held_bytes);
    history.live_bytes.push_back(sample.live_bytes);
  }
  for (std::size_t type = 0; type < ledger::object_type_count; ++type) {
    History::Objects objects = objects_over_time(snapshot, type);
    if (!is_all_zero(objects.count)) history.objects.push_back(std::move(objects));
  }
  for (std::size_t slot = 0; slot < ledger::queue_columns; ++slot) {
    if (snapshot.queue_columns.at(slot).since != 0)
      history.queues.push_back(queue_over_time(audit, process, slot));
  }
  for (std::size_t slot = 0; slot < ledger::memory_columns; ++slot) {
    if (snapshot.memory_columns.at(slot).since != 0)
      history.paths.push_back(path_over_time(audit, process, slot));
  }
  history.peak_microseconds = snapshot.peak.time / 1000;
  history.failures = first_failures(snapshot);
  return history;
}

State state_of(const Audit& audit, std::size_t process) {
  constexpr std::size_t most_sites = 5;
  constexpr std::size_t most_paths = 500;
  const Snapshot& snapshot = audit.snapshots[process];
  State state;
  state.time = static_cast<std::uint64_t>(snapshot.alive_until) / 1000;
  state.memory = snapshot.memory;
  state.depth = snapshot.depth;
  state.proven_depth = snapshot.proven_depth;
  // The queues' own figures are exact, but count twice what two of them hold. Their total lags.
  for (const QueueSnapshot& queue : snapshot.queues)
    state.held_bytes += queue.record.load.held_bytes.now;
  const std::uint64_t in_all = snapshot.all_queues.held_bytes.now;
  if (state.held_bytes > in_all + snapshot.queues.size() * ledger::all_queues_byte_step)
    state.held_bytes = in_all;

  std::map<Object, ObjectTotal> by_type;
  for (const Finding& live : live_by_site(audit, process)) {
    for (const Related& path : live.related)
      state.paths.push_back({{live.object, path.count, path.bytes}, path.stack});
    state.sites.push_back({{live.object, live.count, live.bytes}, live.stack});
    by_type[live.object].add(state.sites.back().objects);
  }
  for (const auto& [type, total] : by_type) state.objects.push_back(total);

  const auto keep_largest = [](std::vector<ObjectsFrom>& sites, std::size_t most) {
    std::ranges::stable_sort(sites, std::greater(),
                             [](const ObjectsFrom& site) { return site.objects.weight(); });
    sites.resize(std::min(sites.size(), most));
  };
  keep_largest(state.sites, most_sites);
  keep_largest(state.paths, most_paths);
  return state;
}

}  // namespace clleak
