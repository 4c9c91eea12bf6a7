#include "tools/cli/top/watch.hpp"

#include <algorithm>
#include <chrono>

#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/evidence/memory_holders.hpp"
#include "tools/cli/evidence/memory_owners.hpp"
#include "tools/cli/evidence/queue_groups.hpp"
#include "tools/cli/findings/audit_report.hpp"
#include "tools/cli/read/ledger_files.hpp"
#include "tools/cli/read/ledger_reader.hpp"

#include "common/platform/clock.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/read/running_processes.hpp"

namespace clleak {
namespace {

std::uint64_t age_of(const Snapshot& snapshot) {
  const std::uint64_t last_sample = snapshot.samples.empty() ? 0 : snapshot.samples.back().time;
  const auto now = static_cast<std::uint64_t>(monotonic_nanoseconds());
  const bool running = snapshot.process.ended == Ending::running && now > snapshot.started;
  return std::max<std::uint64_t>({running ? now - snapshot.started : 0, last_sample, 1});
}

// Several queues may have had the record, and the newest is this one.
std::vector<std::pair<double, std::uint64_t>> depths_of(const Snapshot& snapshot,
                                                        const QueueSnapshot& queue,
                                                        std::uint64_t age) {
  const auto* column = std::ranges::max_element(
      snapshot.queue_columns, {},
      [&](const ledger::Column& other) { return other.queue == queue.index ? other.since : 0; });
  std::vector<std::pair<double, std::uint64_t>> depths;
  for (const ledger::SampleRecord& sample : snapshot.samples) {
    if (column->queue != queue.index || sample.serial < column->since) continue;
    depths.emplace_back(static_cast<double>(sample.time) / static_cast<double>(age),
                        sample.queues.at(column - snapshot.queue_columns.begin()).depth);
  }
  // The figure has not moved since the program's last call, unless the device has caught up.
  depths.emplace_back(depths.empty() ? 1 : depths.back().first, queue.record.load.depth.now);
  return depths;
}

}  // namespace

class Watch::Rates {
 public:
  Rates(std::deque<Reading>& readings, std::uint64_t age) : readings_(readings) {
    constexpr std::size_t most_readings = 4;
    if (readings.size() >= most_readings || (readings.size() == 2 && readings.front().age == 0))
      readings.pop_front();
    if (readings.empty()) readings.emplace_back();
    readings.push_back({age, {}});
  }

  double of(const std::string& key, std::uint64_t value) {
    Reading& first = readings_.front();
    readings_.back().counters[key] = value;
    const std::uint64_t elapsed = readings_.back().age - first.age;
    return per_second(value, elapsed) - per_second(first.counters[key], elapsed);
  }

 private:
  std::deque<Reading>& readings_;
};

Watch::Watch(std::optional<int> pid, const Options& options)
    : pid_(pid),
      options_(options),
      acceptance_(Acceptance::from(options)),
      paths_(DebugFiles(options)) {
  if (pid) required_ledgers_of(*pid);
}

std::vector<LiveProcess> Watch::read() {
  std::vector<LiveProcess> processes;
  std::map<std::string, std::deque<Reading>> readings;
  for (const std::string& ledger : pid_ ? ledgers_of_process(*pid_) : ledgers_in_use()) {
    std::deque<Reading>& own = readings[ledger] = std::move(readings_[ledger]);
    try {
      processes.push_back(read_one(ledger, own));
    } catch (const std::runtime_error& problem) {
      processes.emplace_back().problem = problem.what();
      processes.back().process.pid = pid_of_ledger(ledger);
    }
    paths_.forget_perf_maps();
  }
  readings_ = std::move(readings);
  std::ranges::stable_sort(processes, {}, [](const LiveProcess& live) { return live.process.pid; });
  return processes;
}

LiveProcess Watch::read_one(const std::string& ledger, std::deque<Reading>& readings) {
  Snapshot snapshot = read_totals(ledger);
  if (snapshot.process.ended != Ending::running) snapshot = read_ledger(ledger);  // for its leaks
  const Audit audit{{&snapshot, 1}, options_, paths_};
  LiveProcess live{snapshot.process, snapshot.memory, age_of(snapshot),
                   findings_in(audit, acceptance_)};
  Rates rates(readings, live.age);
  live.process.peak =
      Peak{snapshot.peak.bytes, paths_at_peak(past_wrappers_of_memory(audit, 0), 0)};

  if (const std::optional<HeapUse> heap = heap_use_of(snapshot)) {
    for (const auto& [name, bytes] : owner_table)
      live.owners.push_back({name, heap->last.*bytes, rates.of(name, heap->last.*bytes)});
    const char* const freed = "  of it, freed";
    live.owners.push_back({freed, heap->last.unowned, rates.of(freed, heap->last.unowned)});
  }

  std::map<Object, ObjectTotal> by_type;
  for (const Finding& site : live_by_site(audit, 0)) {
    const std::string key = ledger + site.cause_key();
    live.sites.push_back(
        {key, {site.object, site.count, site.bytes}, rates.of(key, site.count), site.stack});
    by_type[site.object].add(live.sites.back().objects);
  }
  for (const auto& [type, sum] : by_type)
    live.types.push_back({type.name(), sum, rates.of(type.name(), sum.count), {}});

  std::vector<QueueSet> sets;
  for (const QueueSnapshot& queue : snapshot.queues)
    sets.push_back({0, {&queue}, &ledger::EnqueueSiteRecord::peak_depth});
  const Audit by_enqueue = past_wrappers_of_enqueues(audit, sets);
  for (const QueueSnapshot& queue : snapshot.queues) {
    const ledger::Load& load = queue.record.load;
    if (queue.index == 0 || (queue.record.released != 0 && load.depth.now == 0)) continue;
    const auto busiest = std::ranges::max(
        queue.sites, {}, [](const auto& site) { return std::pair(site.depth, site.enqueued); });
    const std::string key =
        ledger + " " + std::to_string(queue.index) + " " + std::to_string(queue.record.sequence);
    live.queues.push_back(
        {key, load.depth.now, load.proven.commands >= load.depth.now, load.held_bytes.now,
         rates.of(key + " in", load.enqueued),
         rates.of(key + " out", load.enqueued - std::min(load.depth.now, load.enqueued)),
         depths_of(snapshot, queue, live.age),
         shortened(by_enqueue.stack(0, busiest.stack),
                   static_cast<std::size_t>(options_.num_callers))});
  }
  return live;
}

}  // namespace clleak
