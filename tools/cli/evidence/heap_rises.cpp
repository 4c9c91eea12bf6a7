#include "tools/cli/evidence/heap_rises.hpp"

#include <algorithm>
#include <functional>

#include "common/ledger/growth_rule.hpp"
#include "tools/cli/evidence/rises.hpp"

namespace clleak {
namespace {

std::uint64_t minus(std::uint64_t figure, std::uint64_t part) {
  return figure - std::min(figure, part);
}

struct Climb : Rise {
  std::size_t start = 0;  // where it began; `first` leaves out any set-up
};

class HeapSeries {
 public:
  explicit HeapSeries(const Snapshot& snapshot) : readings(readings_by_calls(snapshot)) {
    for (const ledger::HeapReadingRecord* reading : readings) ticks_.push_back(reading->ticks);
  }

  [[nodiscard]] Series of(const HeapGroup& sites) const {
    Series bytes(readings.size());
    for (const HeapSiteSnapshot* site : sites) {
      for (std::size_t i = 0; i < bytes.size(); ++i)
        bytes[i] += std::uint64_t{site->record.kibibytes.at(readings[i]->column)} << 10U;
    }
    return bytes;
  }

  // A rise may start late. But one that ends early may be a cache's, so it does not count.
  [[nodiscard]] Climb climb_of(const Series& bytes) const {
    if (const std::uint64_t amount = ledger::steady_rise(bytes)) {
      const auto start =
          static_cast<std::size_t>(std::ranges::find_if(bytes, std::identity()) - bytes.begin());
      const auto last = static_cast<std::size_t>(std::ranges::max_element(bytes) - bytes.begin());
      return {{start + (last - start) / 4, last, amount}, start};
    }
    const Rise late = rise_while_working(bytes, ticks_);
    return bytes.size() - late.last <= bytes.size() / 8 ? Climb{late, late.first} : Climb();
  }

  const std::vector<const ledger::HeapReadingRecord*> readings;

 private:
  Series ticks_;
};

// Samples are few for a small share, and Python's arenas go to its lines by chance. So where the
// whole rises steadily, it is enough for a group to gain in two of three stretches.
bool keeps_gaining(const Series& bytes, const Rise& whole) {
  int stretches = 0;
  const auto kept_from = [&](std::size_t third) {
    const std::size_t from = whole.first + (whole.last - whole.first) * third / 3;
    return std::ranges::min(std::span(bytes).subspan(from, whole.last - from + 1));
  };
  for (std::size_t third = 0; third < 3; ++third)
    stretches +=
        kept_from(third + 1) - kept_from(third) > (kept_from(3) - kept_from(0)) / 8 ? 1 : 0;
  return stretches >= 2;
}

HeapGroup joined(std::span<const HeapGroup> groups) {
  HeapGroup all;
  for (const HeapGroup& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

std::uint64_t most_bytes_of(const HeapGroup& sites) {
  std::uint64_t bytes = 0;
  for (const HeapSiteSnapshot* site : sites) bytes += site->record.most_bytes;
  return bytes;
}

// The steady rate is extended over the set-up, and past the last reading if it went on until then.
// So what the same sites have allocated only once stays out.
HeapGrowth growth_of_group(const HeapSeries& series, const ledger::HeapReadingRecord& newest,
                           const HeapGroup& group, const Climb& climb) {
  const auto& readings = series.readings;
  const ledger::HeapReadingRecord& end =
      climb.last + 1 == readings.size() ? newest : *readings[climb.last];
  const ledger::HeapReadingRecord before =
      climb.start != 0 ? *readings[climb.start - 1] : ledger::HeapReadingRecord{};
  HeapGrowth growth{.steady_bytes = climb.amount, .ticks = minus(end.ticks, before.ticks)};
  const double extension = static_cast<double>(growth.ticks) /
                           static_cast<double>(std::max<std::uint64_t>(
                               readings[climb.last]->ticks - readings[climb.first]->ticks, 1));
  const auto extended = [&](std::uint64_t figure) {
    return static_cast<double>(figure) * extension;
  };
  growth.nanoseconds = static_cast<std::uint64_t>(
      extended(minus(readings[climb.last]->time, readings[climb.first]->time)));
  const double total = std::min(extended(climb.amount), static_cast<double>(most_bytes_of(group)));

  std::uint64_t largest = 0;
  for (const HeapSiteSnapshot* site : group) {
    const Series bytes = series.of({site});
    growth.shares.push_back({site, minus(bytes[climb.last], bytes[climb.first])});
    largest = std::max(largest, growth.shares.back().bytes);
  }
  // A stack with a few samples is there in one run and not in the next, which would upset
  // baselines.
  std::erase_if(growth.shares,
                [&](const HeapGrowth::Share& share) { return share.bytes <= largest / 32; });
  std::uint64_t gains = 0;
  for (const HeapGrowth::Share& share : growth.shares) gains += share.bytes;
  for (HeapGrowth::Share& share : growth.shares)
    share.bytes = static_cast<std::uint64_t>(total * static_cast<double>(share.bytes) /
                                             static_cast<double>(gains));
  return growth;
}

}  // namespace

std::vector<const ledger::HeapReadingRecord*> readings_by_calls(const Snapshot& snapshot) {
  std::vector<const ledger::HeapReadingRecord*> readings;
  for (const ledger::HeapReadingRecord& reading : snapshot.heap.readings) {
    if (reading.column != ledger::HeapReadingRecord::no_column) readings.push_back(&reading);
  }
  std::ranges::sort(readings, {}, &ledger::HeapReadingRecord::ticks);
  return readings;
}

bool may_have_grown(const Snapshot& snapshot, const HeapGroup& sites) {
  const HeapSeries series(snapshot);
  const std::size_t count = series.readings.size();
  std::uint64_t gains = 0;
  for (const HeapSiteSnapshot* site : count != 0 ? sites : HeapGroup()) {
    const Series bytes = series.of({site});
    const auto after_set_up = std::span(bytes).subspan((count - 1) / 4);
    gains += std::ranges::max(after_set_up) - std::ranges::min(after_set_up);
  }
  return gains >= least_heap_rise;
}

bool allocated_at_once(const Snapshot& snapshot, const HeapGroup& sites) {
  std::uint64_t first = UINT64_MAX;
  std::uint64_t last = 0;
  for (const HeapSiteSnapshot* site : sites) {
    first = std::min(first, site->record.first_tick);
    last = std::max(last, site->record.last_tick);
  }
  return minus(last, first) <= minus(snapshot.heap.readings.back().ticks, first) / 4;
}

HeapGrowth growth_of(const Snapshot& snapshot, std::span<const HeapGroup> groups) {
  const HeapSeries series(snapshot);
  if (series.readings.empty()) return {};
  const Climb whole = series.climb_of(series.of(joined(groups)));
  std::vector<HeapGrowth> growing;
  HeapGrowth sum;
  for (const HeapGroup& group : groups) {
    const Series bytes = series.of(group);
    Climb climb = series.climb_of(bytes);
    if (climb.amount == 0 && whole.amount != 0 && keeps_gaining(bytes, whole)) {
      climb = whole;
      climb.amount = minus(bytes[whole.last], bytes[whole.first]);
    }
    if (climb.amount == 0) continue;
    growing.push_back(growth_of_group(series, snapshot.heap.readings.back(), group, climb));
    sum.steady_bytes += climb.amount;
  }
  if (sum.steady_bytes < least_heap_rise) return {};

  std::ranges::stable_sort(growing, std::greater(), &HeapGrowth::steady_bytes);
  sum.ticks = growing.front().ticks;
  sum.nanoseconds = growing.front().nanoseconds;
  for (const HeapGrowth& own : growing) {
    if (&own != growing.data() &&
        own.steady_bytes < std::min(least_heap_rise, sum.steady_bytes / 16))
      break;
    sum.shares.insert(sum.shares.end(), own.shares.begin(), own.shares.end());
  }
  std::ranges::stable_sort(sum.shares, std::greater(), &HeapGrowth::Share::bytes);
  return sum;
}

}  // namespace clleak
