#include "tools/cli/evidence/rises.hpp"

#include <algorithm>
#include <array>

#include "tools/cli/evidence/samples.hpp"

namespace clleak {
namespace {

using Values = std::span<const std::uint64_t>;
using QuarterEnds = std::array<std::size_t, 5>;  // indexes, with the start first

// What the figure never fell below again, from each of those on, up to the last.
std::array<std::uint64_t, 5> kept_from(Values figure, const QuarterEnds& ends) {
  std::array<std::uint64_t, 5> kept{};
  std::ranges::transform(ends, kept.begin(), [&](std::size_t end) {
    return std::ranges::min(figure.subspan(end, ends.back() - end + 1));
  });
  return kept;
}

// 0 unless each quarter adds an eighth or more, and the last at least half as much as the first.
std::uint64_t even_rise(Values figure, Values commands, std::size_t first, std::size_t last) {
  QuarterEnds ends{};
  for (std::size_t quarter = 0; quarter <= 4; ++quarter)
    ends.at(quarter) = first + (last - first) * quarter / 4;
  const std::array<std::uint64_t, 5> kept = kept_from(figure, ends);
  const std::uint64_t rise = kept[4] - kept[0];
  for (std::size_t quarter = 1; quarter <= 4; ++quarter) {
    if (kept.at(quarter) - kept.at(quarter - 1) < std::max<std::uint64_t>(rise / 8, 1) ||
        commands[ends.at(quarter)] == commands[ends.at(quarter - 1)])
      return 0;
  }
  return kept[4] - kept[3] < (kept[1] - kept[0]) / 2 ? 0 : rise;
}

// The end of a cache's warm-up looks even too, but the figure was rising before it.
bool starts_there(Values figure, const Rise& rise) {
  if (rise.first <= figure.size() / 8) return true;
  const std::size_t before = rise.first - std::min(rise.first, (rise.last - rise.first) / 4);
  return figure[rise.first] <= figure[before] + rise.amount / 16;
}

// Whether the figure was high before, with commands running, for a quarter as long as the rise. The
// rise is then only one more batch. A spike at start-up, when no commands run, does not count.
bool repeats_a_batch(Values figure, Values commands, const Rise& rise) {
  const std::uint64_t high =
      std::ranges::min(figure.subspan(rise.first, rise.last - rise.first)) + rise.amount / 8;
  std::size_t busy = 0;
  for (std::size_t i = 1; i < rise.first; ++i)
    busy += figure[i] > high && commands[i] > commands[i - 1] ? 1 : 0;
  return busy >= (rise.last - rise.first) / 4;
}

}  // namespace

Rise rise_while_working(Values figure, Values commands) {
  constexpr std::size_t fewest_samples = 8;
  if (figure.size() <= fewest_samples) return {};
  // What comes after the rise must be shorter than it, so its top is in the second half. A spike
  // with no commands in it may be there too.
  const auto height = [&](std::size_t i) { return commands[i] > commands[i - 1] ? figure[i] : 0; };
  std::size_t last = figure.size() / 2;
  std::uint64_t top = 0;
  for (std::size_t i = last; i < figure.size(); ++i) top = std::max(top, height(i));
  const std::uint64_t near_top = top - (top - std::min(top, std::ranges::min(figure))) / 32;
  while (height(last) < near_top) ++last;
  if (last == figure.size() / 2) return {};
  const std::size_t shortest = std::max({fewest_samples, figure.size() / 8, figure.size() - last});
  for (std::size_t first = 0; first + shortest <= last; ++first) {
    if (figure[first + 1] <= figure[first]) continue;  // so that no level stretch counts as rising
    Rise rise{first, last, even_rise(figure, commands, first, last)};
    if (rise.amount == 0 || !starts_there(figure, rise)) continue;
    if (repeats_a_batch(figure, commands, rise)) return {};
    rise.amount += top - figure[last];
    return rise;
  }
  return {};
}

std::uint64_t memory_for_each(const Snapshot& snapshot, ledger::ObjectType type) {
  std::vector<std::uint64_t> created;
  std::vector<std::uint64_t> memory;
  for (const ledger::SampleRecord* sample : samples_by_calls(snapshot)) {
    created.push_back(sample->types.at(static_cast<std::size_t>(type)).created);
    const std::uint64_t buffers = snapshot.buffers_in_host_memory ? sample->live_bytes : 0;
    memory.push_back(sample->memory.anonymous - std::min(sample->memory.anonymous, buffers));
  }
  if (created.empty() || !std::ranges::is_sorted(created)) return 0;
  QuarterEnds ends{};
  for (std::size_t quarter = 1; quarter <= 4; ++quarter) {
    ends.at(quarter) = static_cast<std::size_t>(
        std::ranges::lower_bound(created, created.back() - created.back() / 4 * (4 - quarter)) -
        created.begin());
  }
  // The first quarter is left out, since the first context also starts the driver.
  const std::array<std::uint64_t, 5> kept = kept_from(memory, ends);
  const std::uint64_t rise = kept[4] - kept[1];
  const std::uint64_t each = ledger::Amount{created[ends[4]] - created[ends[1]], rise}.bytes_each();
  constexpr std::uint64_t least_rise = 2 << 20;
  constexpr std::uint64_t least_each = 16 << 10;
  const bool is_in_step =
      std::min({kept[2] - kept[1], kept[3] - kept[2], kept[4] - kept[3]}) > rise / 8;
  return is_in_step && rise >= least_rise && each >= least_each ? each : 0;
}

}  // namespace clleak
