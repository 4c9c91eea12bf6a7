#include "tools/cli/read/ledger_memory.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace clleak {
namespace {

using ledger::MomentRecord;

// Nothing if the layer was erasing it while it was read.
std::optional<Moment> moment_from(std::span<const MomentRecord> records, std::size_t first,
                                  std::vector<bool>& is_taken) {
  Moment moment{records[first].level, {}};
  for (std::size_t index = first; index != 0; index = records[index].next) {
    if (index >= records.size() || is_taken[index] || !ledger::in_use(records[index].sequence) ||
        records[index].serial != records[first].serial)
      return {};
    is_taken[index] = true;
    for (const ledger::Holding& holding : records[index].holdings) {
      if (holding.count != 0) moment.holdings.push_back(holding);
    }
  }
  return moment;
}

template <class AmountOf>
Moment moment_of_shares(const Snapshot& snapshot, ledger::MemoryLevel level, AmountOf amount_of) {
  Moment moment{level, {}};
  moment.level.bytes = 0;
  for (ledger::Index stack = 0; stack < snapshot.stacks.size(); ++stack) {
    const ledger::Amount amount = amount_of(snapshot.stacks[stack].counts.memory);
    if (amount.count == 0) continue;
    moment.holdings.push_back({stack, static_cast<std::uint32_t>(amount.count), amount.bytes});
    moment.level.bytes += amount.bytes;
  }
  return moment;
}

void add_open_stretch(Snapshot& snapshot) {
  const ledger::OpenStretch& open = snapshot.open_stretch;
  const auto is_new = [&](const ledger::MemoryLevel& level) {
    return snapshot.moments.empty() || level.from > snapshot.moments.back().level.from;
  };
  if (open.high_number == 0 || !is_new(open.now)) return;
  Moment high = moment_of_shares(snapshot, open.high, [&](const ledger::MemoryShare& share) {
    return share.at_high_of(open);
  });
  // The shares of a running process may have moved on to a later high.
  if (open.high.until != 0 && is_new(open.high) && high.level.bytes == open.high.bytes)
    snapshot.moments.push_back(std::move(high));
  snapshot.moments.push_back(moment_of_shares(
      snapshot, open.now, [](const ledger::MemoryShare& share) { return share.now; }));
}

}  // namespace

void add_moments(const LedgerFile& file, std::span<const MomentRecord> records,
                 Snapshot& snapshot) {
  file.require(snapshot.open_stretch.length_bits < 64, "its history has an impossible length");
  std::map<std::uint32_t, Moment> history;
  std::vector<bool> is_taken(records.size());
  for (std::size_t index = 1; index < records.size(); ++index) {
    const MomentRecord& record = records[index];
    if (record.role == MomentRecord::Role::continuation) continue;
    std::optional<Moment> moment = moment_from(records, index, is_taken);
    if (!moment) continue;
    for (const ledger::Holding& holding : moment->holdings)
      file.require(holding.stack < snapshot.stacks.size(), "a record names no stack");
    auto& list =
        record.role == MomentRecord::Role::history ? history : snapshot.moments_of_failures;
    list[record.serial] = std::move(*moment);
  }
  for (auto& [serial, moment] : history) snapshot.moments.push_back(std::move(moment));
  add_open_stretch(snapshot);
}

void reconcile_peak(const ledger::MemoryPeak& later, bool is_running, Snapshot& snapshot) {
  ledger::MemoryPeak& peak = snapshot.peak;
  std::uint64_t sum = 0;
  for (const RawStack& stack : snapshot.stacks) sum += stack.counts.memory.held_at(peak).bytes;
  // A kill can fall between two stores, but the shares are still those of one moment.
  if (!is_running || (peak.bytes <= sum && sum <= later.bytes)) {
    peak.bytes = sum;
    return;
  }

  // The peak has moved from stack to stack meanwhile. The history's moments never change, and its
  // highest is at most one stretch behind.
  Moment highest;
  for (const Moment& moment : snapshot.moments) {
    if (moment.level.until != 0 && moment.level.bytes > highest.level.bytes) highest = moment;
  }
  peak.time = highest.level.from;
  for (RawStack& stack : snapshot.stacks) {
    stack.counts.memory.peak_number = peak.number;
    stack.counts.memory.at_peak = stack.counts.memory.unused_at_peak = {};
  }
  std::uint64_t listed = 0;
  for (const auto& [stack, count, bytes] : highest.holdings) {
    snapshot.stacks[stack].counts.memory.at_peak = {count, bytes};
    listed += bytes;
  }
  peak.bytes = std::min(highest.level.bytes, listed);
}

}  // namespace clleak
