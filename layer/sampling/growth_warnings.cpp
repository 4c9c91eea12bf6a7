#include "layer/sampling/growth_warnings.hpp"

#include <algorithm>

#include "common/ledger/growth_rule.hpp"
#include "common/ledger/object_words.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {
namespace {

using ledger::SampleRecord;

std::uint64_t rise_of(LedgerWriter& ledger, std::span<const Index> samples, std::size_t type) {
  ledger::MinimaByCalls minima;
  for (const Index index : samples) {
    const auto& sample = ledger.at<SampleRecord>(index);
    minima.add(sample, sample.types[type].minimum);
  }
  return ledger::steady_rise(minima.values());
}

// Of the stacks with a history, the one that has gained most since `earlier`.
Index fastest_stack(LedgerWriter& ledger, ledger::ObjectType type, const SampleRecord& earlier) {
  std::pair<std::uint64_t, Index> fastest;
  for (std::size_t i = 0; i < ledger::site_columns; ++i) {
    const ledger::Column& column = ledger.header().site_column[i];
    auto& stack = ledger.at<ledger::StackRecord>(column.stack);
    if (column.since == 0 || counters::get(stack.type) != type) continue;
    const std::uint64_t before = column.since <= earlier.serial ? earlier.site_minima[i] : 0;
    fastest = std::max(fastest, {live_counts::live(stack).less({before, 0}).count, column.stack});
  }
  return fastest.second;
}

}  // namespace

void GrowthWarnings::check(LedgerWriter& ledger, std::span<const Index> samples) {
  if (samples.empty()) return;
  const auto& now = ledger.at<SampleRecord>(samples.back());
  const auto& earlier = ledger.at<SampleRecord>(samples[samples.size() / 2]);
  for (std::size_t slot = 0; slot < ledger::object_type_count; ++slot) {
    const ledger::Amount& live = now.types[slot].live;
    if (!ledger::growth_to_warn_of.is_reached_by(live.count, live.bytes_each()) ||
        live.count < 2 * last_said_[slot])
      continue;
    // A few objects more on top of a large pool are no growth.
    if (rise_of(ledger, samples, slot) < live.count / 4) continue;
    last_said_[slot] = live.count;

    const auto type = static_cast<ledger::ObjectType>(slot);
    const double rate =
        per_second(live.less(earlier.types[slot].live).count, now.time - earlier.time);
    warnings_.raise({"possible growth: " + amount(live.count, words_for(type).name, live.bytes) +
                         " alive, and " + rounded(rate) + " more per second",
                     fastest_stack(ledger, type, earlier)});
  }
}

}  // namespace clleak::layer
