#include "tools/cli/evidence/growing_sites.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/text/numbers.hpp"
#include "tools/cli/evidence/last_users.hpp"
#include "tools/cli/evidence/rises.hpp"
#include "tools/cli/evidence/samples.hpp"
#include "tools/cli/evidence/unwaited_users.hpp"

namespace clleak {
namespace {

using ledger::growth_to_report;

// Some drivers fail at this many contexts or queues.
constexpr std::uint64_t fewest_heavy_objects = 9;

// Nothing if the stack has none.
std::optional<std::size_t> column_of(std::span<const ledger::Column> columns, ledger::Index stack) {
  const auto found = std::ranges::find(columns, stack, &ledger::Column::stack);
  if (found == columns.end()) return {};
  return static_cast<std::size_t>(found - columns.begin());
}

// An event has no size, but a binding or a driver may keep the memory of a transfer for as long as
// its event lives. So each event counts with the average size of its stack's transfers.
ledger::Amount peak_with_transfers(const ledger::StackRecord& stack) {
  const std::uint64_t each = ledger::Amount{stack.created.count, stack.transfer_bytes}.bytes_each();
  return {stack.peak.count, stack.peak.bytes + stack.peak.count * each};
}

// The fewest objects that these stacks of one process had alive, in each equal part of the run.
Series live_over_time(const Snapshot& snapshot, const CreationSite& stacks) {
  const std::vector<const ledger::SampleRecord*> samples = samples_by_calls(snapshot);
  Series live(samples.size());
  for (const Creator& creator : stacks) {
    const std::size_t column = column_of(snapshot.site_columns, creator.stack).value();
    const Series minima = minima_by_calls(snapshot, [&](const ledger::SampleRecord& sample) {
      return sample.site_minima.at(column);
    });
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (samples[i]->serial >= snapshot.site_columns.at(column).since) live[i] += minima[i];
    }
  }
  return live;
}

// A program that spreads its work over many queues or events, and then waits for them all, needs
// each of them until then. So for those, and for contexts, only waited commands count.
Rise rise_in(const Snapshot& snapshot, const Series& figure, ObjectType type) {
  const bool needs_waits = ledger::is_heavy(type) || type == ObjectType::event;
  Series commands;
  for (const ledger::SampleRecord* sample : samples_by_calls(snapshot))
    commands.push_back(sample->commands - (needs_waits ? sample->unwaited : 0));
  return rise_while_working(figure, commands);
}

// How the live objects of some stacks of one process grew.
struct Growth {
  Rise rise;
  bool is_steady_rise = false;  // ledger::steady_rise has found it
  double per_second = 0;        // over the latter half of the rise
};

ledger::Amount sum_of_peaks(const CreationSite& stacks, bool with_transfers) {
  ledger::Amount sum{};
  for (const Creator& creator : stacks)
    sum += with_transfers ? peak_with_transfers(*creator.counts) : creator.counts->peak;
  return sum;
}

bool is_enough(const Rise& rise, const Series& live, const CreationSite& stacks,
               const ledger::GrowthThreshold& threshold) {
  // The paths need not have had their peaks at the same time.
  std::uint64_t at_once = live.empty() ? 0 : std::ranges::max(live);
  for (const Creator& creator : stacks) at_once = std::max(at_once, creator.counts->peak.count);
  // The samples can miss the first object and the last.
  return threshold.is_reached_by(rise.amount, sum_of_peaks(stacks, true).bytes_each()) ||
         (ledger::is_heavy(stacks.front().type) && at_once >= fewest_heavy_objects &&
          rise.amount + 2 >= fewest_heavy_objects);
}

std::map<std::size_t, CreationSite> by_process(const CreationSite& site) {
  std::map<std::size_t, CreationSite> stacks;
  for (const Creator& creator : site) stacks[creator.process].push_back(creator);
  return stacks;
}

// A program that uploads all its data, and only then works on it, needs it all at once. So it is no
// growth if next to no commands other than uploads ran during the rise, and most of the objects
// were used afterwards.
bool is_loading(const Snapshot& snapshot, const CreationSite& stacks, const Series& live,
                const Rise& rise) {
  if (ledger::is_heavy(stacks.front().type)) return false;
  const std::vector<const ledger::SampleRecord*> samples = samples_by_calls(snapshot);
  std::size_t first = rise.first;
  while (first < rise.last && live[first] == 0) ++first;
  // A minimum shows the top one sample late.
  const std::uint64_t uses_at_top = samples[std::max(first + 1, rise.last) - 1]->uses;
  const std::uint64_t few = rise.amount / 4;
  std::uint64_t never_used_again = 0;
  for (const Creator& creator : stacks)
    never_used_again += creator.counts->memory.unused_at(snapshot.peak).count;
  return uses_at_top < samples[first]->uses + few &&
         snapshot.samples.back().uses >= uses_at_top + few && never_used_again < rise.amount / 2;
}

std::optional<Growth> growth_of(const Snapshot& snapshot, const CreationSite& stacks,
                                const ledger::GrowthThreshold& threshold) {
  const Series live = live_over_time(snapshot, stacks);
  Growth growth;
  growth.rise.amount = ledger::steady_rise(live);
  if (threshold.is_reached_by(growth.rise.amount, sum_of_peaks(stacks, false).bytes_each())) {
    growth.is_steady_rise = true;
    growth.rise.last = static_cast<std::size_t>(std::ranges::max_element(live) - live.begin());
  } else {
    growth.rise = rise_in(snapshot, live, stacks.front().type);
    if (!is_enough(growth.rise, live, stacks, threshold)) return {};
  }
  if (is_loading(snapshot, stacks, live, growth.rise)) return {};
  const std::vector<const ledger::SampleRecord*> samples = samples_by_calls(snapshot);
  const std::size_t last = growth.rise.last;
  const std::size_t middle = (growth.rise.first + last) / 2;
  growth.per_second = per_second(live[last] - std::min(live[last], live[middle]),
                                 samples[last]->time - samples[middle]->time);
  return growth;
}

// The bytes of a stack's `count` objects in one part of the run. Its peak may have had other sizes,
// so that serves only where the history has no bytes.
std::uint64_t bytes_in(const Snapshot& snapshot, const Creator& creator, std::size_t part,
                       std::uint64_t count) {
  const std::vector<const ledger::SampleRecord*> samples = samples_by_calls(snapshot);
  const std::optional<std::size_t> column = column_of(snapshot.memory_columns, creator.stack);
  if (!column || samples.at(part - 1)->serial < snapshot.memory_columns.at(*column).since)
    return count * peak_with_transfers(*creator.counts).bytes_each();
  return std::min(samples[part - 1]->site_memory.at(*column).bytes,
                  samples[part]->site_memory.at(*column).bytes);
}

// Nothing if the stack had no share in the rise, as one that made a spike before it has not.
std::optional<Part> part_in(const Audit& audit, const Creator& creator, const Growth& growth) {
  const Snapshot& snapshot = audit.snapshots[creator.process];
  const ledger::StackRecord& counts = *creator.counts;
  const Series live = live_over_time(snapshot, {creator});
  const auto [first, last, amount] = growth.rise;
  // Minima lag, so a path that is released after another shows its peak two samples later.
  const auto near_top = std::span(live).first(std::min(live.size(), last + 3)).subspan(last);
  const auto top =
      last + static_cast<std::size_t>(std::ranges::max_element(near_top) - near_top.begin());
  ledger::Amount peak = peak_with_transfers(counts);
  // Its own peak may be that of a spike, or of objects that another path has since replaced. A
  // small difference may only be the order of threads.
  if (std::ranges::max(live) - live[top] > amount / 16)
    peak = {live[top], bytes_in(snapshot, creator, top, live[top])};
  if (peak.count == 0 || (!growth.is_steady_rise && live[last] <= live[first])) return {};
  Part part = part_of(audit, creator, peak);
  part.figures = {{Figure::live, counts.live().count}};
  if (!growth.is_steady_rise && last - first < live.size() - live.size() / 8) {
    part.figures[Figure::rose_from] = 100 * first / live.size();
    part.figures[Figure::rose_until] = 100 * (last + 1) / live.size();
  }
  if (counts.transfer_bytes != 0) part.figures[Figure::transfer_bytes] = peak.bytes;
  if (ledger::is_heavy(creator.type)) {
    if (const std::uint64_t each = memory_for_each(snapshot, creator.type))
      part.figures[Figure::memory_each] = each;
  }
  const bool is_cached = counts.context_holder == 0;
  if (const ledger::Index stack = is_cached ? counts.context_cache : counts.context_holder) {
    const ledger::StackRecord& holder = snapshot.stacks[stack].counts;
    Related path = path_of(audit, Role::holder, creator.process, stack, {holder.peak.count, 0});
    path.object = holder.type;
    add_related(part, std::move(path));
    part.figures[Figure::live] = counts.contexts;
    if (is_cached) part.figures[Figure::cached] = 1;
  }
  return part;
}

}  // namespace

bool has_history(const Snapshot& snapshot, ledger::Index stack) {
  return column_of(snapshot.site_columns, stack).has_value();
}

std::array<bool, ledger::object_type_count> types_worth_a_look(const Snapshot& snapshot) {
  std::array<std::uint64_t, ledger::object_type_count> peaks{};
  std::array<std::uint64_t, ledger::object_type_count> largest{};
  for (const RawStack& stack : snapshot.stacks) {
    const auto type = static_cast<std::size_t>(stack.counts.type);
    peaks.at(type) += stack.counts.peak.count;
    largest.at(type) = std::max(largest.at(type), peak_with_transfers(stack.counts).bytes_each());
  }
  std::array<bool, ledger::object_type_count> worth{};
  for (std::size_t type = 0; type < worth.size(); ++type) {
    worth.at(type) =
        growth_to_report.is_reached_by(peaks.at(type), largest.at(type)) ||
        (ledger::is_heavy(static_cast<ObjectType>(type)) && peaks.at(type) >= fewest_heavy_objects);
  }
  return worth;
}

bool rises(const Snapshot& snapshot, const Creator& creator) {
  const Series live = live_over_time(snapshot, {creator});
  if (live.empty()) return false;
  const auto middle = live.begin() + std::ssize(live) / 2;
  return *std::max_element(middle, live.end()) > *middle + 2 ||
         rise_in(snapshot, live, creator.type).amount != 0;
}

std::vector<Part> growing_parts(const Audit& audit, const CreationSite& site,
                                const ledger::GrowthThreshold& threshold) {
  std::vector<Part> parts;
  Figures rates;
  for (const auto& [process, stacks] : by_process(site)) {
    const std::optional<Growth> growth = growth_of(audit.snapshots[process], stacks, threshold);
    if (!growth) continue;
    std::uint64_t peak = 0;
    const LastUsers users = LastUsers::at_peak_of_each_stack(audit, process);
    for (const Creator& creator : stacks) {
      std::optional<Part> part = part_in(audit, creator, *growth);
      if (!part) continue;
      part->related.front().last_uses = users.of(creator.stack, part->bytes);
      peak += parts.emplace_back(std::move(*part)).count;
    }
    rates[Figure::per_hour] += static_cast<std::uint64_t>(std::llround(growth->per_second * 3600));
    rates[Figure::rate_commands] += audit.snapshots[process].process.commands;
    rates[Figure::rate_objects] += peak;
    if (peak != 0 && stacks.front().counts->peak.bytes != 0)
      add_unwaited_users_at_peak(audit, peak, parts.back());
  }
  // The rates are known only for the site as a whole.
  for (Part& part : parts) part.figures.insert(rates.begin(), rates.end());
  return parts;
}

bool grow_while_working(const Audit& audit, const CreationSite& stacks) {
  return std::ranges::any_of(by_process(stacks), [&](const auto& own) {
    const Snapshot& snapshot = audit.snapshots[own.first];
    const Series live = live_over_time(snapshot, own.second);
    const Rise rise = rise_in(snapshot, live, stacks.front().type);
    return is_enough(rise, live, own.second, growth_to_report) &&
           !is_loading(snapshot, own.second, live, rise);
  });
}

// It goes by the most bytes that the stack has had so far, since a sample may fall between the
// release of one buffer and the creation of the next. The rise must be even, so a buffer that
// doubles each time is missed.
bool makes_ever_larger(const Snapshot& snapshot, const Creator& creator) {
  constexpr std::uint64_t most_at_once = 4;
  const ledger::StackRecord& counts = *creator.counts;
  const std::optional<std::size_t> column = column_of(snapshot.memory_columns, creator.stack);
  if (!column || counts.peak.count > most_at_once || counts.created.count < growth_to_report.few)
    return false;
  Series most;
  for (const ledger::SampleRecord* sample : samples_by_calls(snapshot)) {
    const bool has_column = sample->serial >= snapshot.memory_columns.at(*column).since;
    most.push_back(has_column ? sample->site_memory.at(*column).most_bytes : 0);
  }
  return rise_in(snapshot, most, counts.type).amount >= growth_to_report.bytes_of_few;
}

}  // namespace clleak
