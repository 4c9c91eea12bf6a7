// driver-growth: process memory keeps rising while the program's objects and commands are flat.
#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/evidence/samples.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::driver_growth {
namespace {

using ledger::SampleRecord;

// The process's anonymous resident memory must rise steadily over this many creates and enqueues,
// and this much of the rise must be left once the program's objects and commands are taken off. So
// a rise of 100 MiB, of which 70 MiB are buffers on a CPU device, is a finding of 30 MiB.
constexpr std::uint64_t least_calls = 1000;
constexpr std::uint64_t least_rise = 16 << 20;
// More than the runtimes that were measured need for an object or an unfinished command.
constexpr std::uint64_t bytes_per_record = 2 << 10;

// The most memory that the program's objects and commands can account for. The peaks of a timed
// sample count towards the next one that is spaced in calls.
std::uint64_t most_accounted_for(const Snapshot& snapshot) {
  std::uint64_t most = 0;
  SampleRecord::Peaks peaks{};
  for (const SampleRecord& sample : snapshot.samples) {
    peaks.raise_to(sample.all_queues);
    if (sample.by_calls == 0) continue;
    std::uint64_t records = peaks.depth;
    std::uint64_t bytes = peaks.held_bytes + sample.undestroyed_bytes;
    for (const SampleRecord::Objects& type : sample.types) {
      records += type.live.count;
      // All of them, since a page of an old buffer becomes resident only when it is first touched.
      if (snapshot.buffers_in_host_memory) bytes += type.live.bytes;
    }
    most = std::max(most, bytes + records * bytes_per_record);
    peaks = {};
  }
  return most;
}

bool objects_are_flat(const Snapshot& snapshot) {
  std::vector<std::uint64_t> live(samples_by_calls(snapshot).size());
  for (std::size_t type = 0; type < ledger::object_type_count; ++type) {
    const std::vector<std::uint64_t> minima = minima_by_calls(
        snapshot, [&](const SampleRecord& sample) { return sample.types.at(type).minimum; });
    for (std::size_t i = 0; i < live.size(); ++i) live[i] += minima[i];
  }
  return ledger::steady_rise(live) == 0;
}

std::optional<Part> unexplained_rise(const Snapshot& snapshot) {
  if (snapshot.calls < least_calls) return {};
  const std::vector<const SampleRecord*> samples = samples_by_calls(snapshot);
  std::vector<std::uint64_t> memory;
  memory.reserve(samples.size());
  for (const SampleRecord* sample : samples) memory.push_back(sample->memory.anonymous);
  const std::uint64_t rise = ledger::steady_rise(memory);
  const std::uint64_t explained = most_accounted_for(snapshot);
  if (rise < least_rise || rise - least_rise < explained || !objects_are_flat(snapshot)) return {};

  const SampleRecord& from = *samples[(samples.size() - 1) / 4];
  Part part;
  part.object = ObjectType::context;
  part.bytes = rise - explained;
  part.figures = {{Figure::rise, rise},
                  {Figure::explained, explained},
                  {Figure::calls, std::max<std::uint64_t>(samples.back()->calls - from.calls, 1)},
                  {Figure::nanoseconds, samples.back()->time - from.time}};
  return part;
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  std::vector<Part> parts;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    if (std::optional<Part> part = unexplained_rise(audit.snapshots[process]))
      parts.emplace_back(std::move(*part)).processes = {process};
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  std::vector<Detail> details;
  if (finding.has(Figure::nanoseconds)) {
    const double each_second = per_second(finding.bytes, finding.figure(Figure::nanoseconds));
    details.push_back(
        {Label::trend,
         fmt::format(
             "about {} for each create or enqueue, and {} per second",
             byte_size(ledger::Amount{finding.figure(Figure::calls), finding.bytes}.bytes_each()),
             byte_size(static_cast<std::uint64_t>(std::min(each_second, 0x1p63))))});
  }
  details.push_back({Label::memory, "the rise leaves out mapped files, clleak's own memory, and " +
                                        byte_size(finding.figure(Figure::explained)) +
                                        " for the program's objects and commands"});
  details.push_back(
      {Label::caveat, "clleak cannot tell the driver's allocations from the program's own."});
  return {"memory rose by " + byte_size(finding.bytes) +
              " while objects and commands were flat; it is the driver or the program's own heap",
          details,
          "Use a heap profiler such as heaptrack to see who allocates, or try another driver."};
}

const Traits traits = {.explains_memory = true};

}  // namespace clleak::kinds::driver_growth
