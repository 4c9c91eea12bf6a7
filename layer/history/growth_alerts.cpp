#include "layer/history/growth_alerts.hpp"

#include <algorithm>
#include <vector>

#include "clleak/shared/object_words.hpp"
#include "clleak/shared/trend.hpp"
#include "layer/objects/census.hpp"

namespace clleak::layer {
namespace {

using ledger::SampleRecord;

// Well above the report's thresholds: early in a run, every pool looks like growth.
bool is_worth_a_warning(const ledger::Amount& live) {
  constexpr std::uint64_t many = 1000;
  constexpr std::uint64_t several = 16;
  return live.count >= many || (live.count >= several && live.bytes >= ledger::backlog_bytes);
}

std::vector<std::uint64_t> floors_of(LedgerWriter& ledger, std::span<const Index> samples,
                                     std::size_t type) {
  std::vector<std::uint64_t> floors;
  std::uint64_t floor = UINT64_MAX;
  for (const Index index : samples) {
    const auto& sample = ledger.at<SampleRecord>(index);
    floor = std::min(floor, sample.types[type].floor);
    if (sample.by_count != 0) floors.push_back(std::exchange(floor, UINT64_MAX));
  }
  return floors;
}

// Of the stacks with a history, the one that has gained most since `earlier`.
Index fastest_stack(LedgerWriter& ledger, ledger::ObjectType type, const SampleRecord& earlier) {
  std::pair<std::uint64_t, Index> fastest;
  for (std::size_t place = 0; place < ledger::site_columns; ++place) {
    const ledger::Column& column = ledger.header().site_column[place];
    auto& stack = ledger.at<ledger::StackRecord>(column.stack);
    if (column.since == 0 || counters::get(stack.type) != type) continue;
    const std::uint64_t before = column.since <= earlier.serial ? earlier.site_floors[place] : 0;
    fastest = std::max(fastest, {census::live(stack).less({before, 0}).count, column.stack});
  }
  return fastest.second;
}

}  // namespace

void GrowthAlerts::check(LedgerWriter& ledger, std::span<const Index> samples) {
  if (samples.empty()) return;
  const auto& now = ledger.at<SampleRecord>(samples.back());
  const auto& earlier = ledger.at<SampleRecord>(samples[samples.size() / 2]);
  for (std::size_t slot = 0; slot < ledger::object_type_count; ++slot) {
    const ledger::Amount& live = now.types[slot].live;
    if (!is_worth_a_warning(live) || live.count < 2 * last_said_[slot]) continue;
    // A few objects more on top of a large pool are no growth.
    if (steady_rise(floors_of(ledger, samples, slot)) < live.count / 4) continue;
    last_said_[slot] = live.count;

    const auto type = static_cast<ledger::ObjectType>(slot);
    const double rate =
        per_second(live.less(earlier.types[slot].live).count, now.time - earlier.time);
    alerts_.raise({"possible growth",
                   amount(live.count, words_for(type).name, live.bytes) + " alive, and " +
                       rounded(rate) + " more per second",
                   fastest_stack(ledger, type, earlier)});
  }
}

}  // namespace clleak::layer
