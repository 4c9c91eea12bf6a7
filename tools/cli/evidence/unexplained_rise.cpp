#include "tools/cli/evidence/unexplained_rise.hpp"

#include <algorithm>
#include <vector>

#include "tools/cli/evidence/samples.hpp"

namespace clleak {
namespace {

// The process's anonymous resident memory must rise steadily, and this much of the rise must be
// left once the program's objects and commands are taken off. So a rise of 100 MiB, of which 70 MiB
// are buffers on a CPU device, is one of 30 MiB. The objects must be flat, over this many calls.
constexpr std::uint64_t least_rise = 16 << 20;
constexpr std::uint64_t least_calls = 1000;
// A rise of 64 MiB over the whole run needs neither. This is its last three quarters.
constexpr std::uint64_t least_large_rise = 48 << 20;

// The most memory that the program's objects and commands can account for. The peaks of a timed
// sample count towards the next one that is spaced in calls.
std::uint64_t most_accounted_for(const Snapshot& snapshot) {
  std::uint64_t most = 0;
  ledger::SampleRecord::Peaks peaks{};
  for (const ledger::SampleRecord& sample : snapshot.samples) {
    peaks.raise_to(sample.all_queues);
    if (sample.by_calls == 0) continue;
    std::uint64_t records = peaks.depth;
    std::uint64_t bytes = peaks.held_bytes + sample.undestroyed_bytes;
    for (const ledger::SampleRecord::Objects& type : sample.types) {
      records += type.live.count;
      // All of them, since a page of an old buffer becomes resident only when it is first touched.
      if (snapshot.buffers_in_host_memory) bytes += type.live.bytes;
    }
    most = std::max(most, bytes + records * bytes_per_record);
    peaks = {};
  }
  return most;
}

std::vector<std::uint64_t> minima_of_type(const Snapshot& snapshot, std::size_t type) {
  return minima_by_calls(
      snapshot, [&](const ledger::SampleRecord& sample) { return sample.types.at(type).minimum; });
}

bool objects_are_flat(const Snapshot& snapshot) {
  std::vector<std::uint64_t> live(samples_by_calls(snapshot).size());
  for (std::size_t type = 0; type < ledger::object_type_count; ++type) {
    const std::vector<std::uint64_t> minima = minima_of_type(snapshot, type);
    for (std::size_t i = 0; i < live.size(); ++i) live[i] += minima[i];
  }
  return ledger::steady_rise(live) == 0;
}

// A GPU's driver may keep a copy of each buffer in host memory, and a binding may keep the memory
// of a transfer for as long as its event lives.
std::uint64_t most_for_rising_objects(const Snapshot& snapshot) {
  std::uint64_t bytes = 0;
  for (std::size_t type = 0; type < ledger::object_type_count; ++type) {
    bytes += most_for_rising(static_cast<ledger::ObjectType>(type), minima_of_type(snapshot, type));
  }
  if (!snapshot.buffers_in_host_memory) {
    bytes += ledger::steady_rise(minima_by_calls(
        snapshot, [](const ledger::SampleRecord& sample) { return sample.live_bytes; }));
  }
  for (const RawStack& stack : snapshot.stacks) {
    const ledger::StackRecord& counts = stack.counts;
    bytes += ledger::Amount{counts.created.count, counts.transfer_bytes}.bytes_each() *
             counts.peak.count;
  }
  return bytes;
}

// The set-up of a short run rises too, but in a few large steps: a context, a build, a first
// launch.
bool has_many_steps(std::span<const std::uint64_t> memory, std::uint64_t rise) {
  const auto leaps = [&](std::uint64_t before, std::uint64_t after) {
    return after > before + rise / 3;
  };
  return std::adjacent_find(memory.begin() + (std::ssize(memory) - 1) / 4, memory.end(), leaps) ==
         memory.end();
}

}  // namespace

std::uint64_t most_for_rising(ledger::ObjectType type, std::span<const std::uint64_t> counts) {
  std::uint64_t each = bytes_per_record;
  if (type == ledger::ObjectType::kernel) each = 256 << 10;
  if (type == ledger::ObjectType::program) each = 8 << 20;
  if (ledger::is_heavy(type)) each = 64 << 20;
  return ledger::steady_rise(counts) * each;
}

std::optional<UnexplainedRise> unexplained_rise(const Snapshot& snapshot) {
  const std::vector<const ledger::SampleRecord*> samples = samples_by_calls(snapshot);
  std::vector<std::uint64_t> memory;
  memory.reserve(samples.size());
  for (const ledger::SampleRecord* sample : samples) memory.push_back(sample->memory.anonymous);
  const std::uint64_t rise = ledger::steady_rise(memory);
  if (rise < least_rise) return {};

  std::uint64_t explained = most_accounted_for(snapshot);
  const auto leaves = [&](std::uint64_t least) {
    return rise >= least && rise - least >= explained;
  };
  const bool objects_rose = !objects_are_flat(snapshot);
  if (snapshot.calls < least_calls || objects_rose) {
    explained += most_for_rising_objects(snapshot);
    if (!leaves(least_large_rise) || !has_many_steps(memory, rise)) return {};
  } else if (!leaves(least_rise)) {
    return {};
  }
  const ledger::SampleRecord& from = *samples[(samples.size() - 1) / 4];
  return UnexplainedRise{rise, explained,
                         std::max<std::uint64_t>(samples.back()->calls - from.calls, 1),
                         samples.back()->time - from.time, objects_rose};
}

}  // namespace clleak
