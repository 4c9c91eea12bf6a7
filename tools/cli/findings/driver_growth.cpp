// driver-growth: process memory keeps rising while the program's objects and commands are flat.
#include <fmt/core.h>

#include <algorithm>

#include "clleak/shared/trend.hpp"
#include "tools/cli/findings/audit.hpp"
#include "tools/cli/findings/samples.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

using ledger::SampleRecord;

constexpr std::uint64_t least_calls = 1000;
constexpr std::uint64_t least_rise = 16 << 20;
// More than the runtimes that were measured need for an object or an unfinished command.
constexpr std::uint64_t bytes_per_record = 2 << 10;

// The most memory that the program's objects and commands can account for.
std::uint64_t accounted_for(const Snapshot& snapshot, const SampleRecord& sample) {
  std::uint64_t records = sample.all_queues.depth;
  std::uint64_t bytes = sample.all_queues.held_bytes + sample.undestroyed_bytes;
  for (const SampleRecord::Objects& type : sample.types) {
    records += type.live.count;
    if (snapshot.buffers_in_host_memory) bytes += type.live.bytes;
  }
  return bytes + records * bytes_per_record;
}

bool objects_are_flat(const std::vector<SampleRecord>& samples) {
  std::vector<std::uint64_t> floors;
  for (const SampleRecord& sample : samples) {
    std::uint64_t& floor = floors.emplace_back();
    for (const SampleRecord::Objects& type : sample.types) floor += type.floor;
  }
  return steady_rise(floors) == 0;
}

std::optional<Finding> unexplained_rise(const Snapshot& snapshot) {
  if (snapshot.ticks < least_calls) return {};
  const std::vector<SampleRecord> samples = samples_by_count(snapshot);
  std::vector<std::uint64_t> memory;
  std::uint64_t explained = 0;
  for (const SampleRecord& sample : samples) {
    memory.push_back(sample.memory.anonymous);
    explained = std::max(explained, accounted_for(snapshot, sample));
  }
  const std::uint64_t rise = steady_rise(memory);
  if (rise < least_rise || rise - least_rise < explained || !objects_are_flat(samples)) return {};

  const SampleRecord& from = samples[(samples.size() - 1) / 4];
  const std::uint64_t calls = std::max<std::uint64_t>(samples.back().ticks - from.ticks, 1);
  Finding finding;
  finding.bytes = rise - explained;
  finding.figures = {{"rise", rise}, {"explained", explained}, {"calls", calls}};
  finding.summary = fmt::format(
      "memory rose by {} while objects and commands were flat; it is the driver or the program's "
      "own heap",
      byte_size(finding.bytes));
  finding.details = {
      {"rate", fmt::format("about {} for each create or enqueue, and {} per second",
                           byte_size(finding.bytes / calls),
                           byte_size(static_cast<std::uint64_t>(
                               per_second(finding.bytes, samples.back().time - from.time))))},
      {"less",
       fmt::format("{} for the program's objects and commands; also mapped files and clleak itself",
                   byte_size(explained))},
      {"unsure", "clleak cannot tell the driver's allocations from the program's own"}};
  return finding;
}

}  // namespace

std::vector<Finding> find_driver_growth(const Audit& audit) {
  std::vector<Finding> findings;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    std::optional<Finding> finding = unexplained_rise(audit.snapshots[process]);
    if (!finding) continue;
    finding->kind = "driver-growth";
    finding->severity = Severity::note;
    finding->object = "context";
    finding->processes = {process};
    finding->advice =
        "Use a heap profiler such as heaptrack to see who allocates, or try another driver.";
    findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace clleak
