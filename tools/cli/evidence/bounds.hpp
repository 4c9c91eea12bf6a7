// Whether a figure that passed its threshold has shown a bound. docs/findings.md gives the rule.
#pragma once

#include <cstdint>

#include "common/ledger/load.hpp"

namespace clleak {

// Two drained bursts peaked alike, and no later one went higher.
bool repeats(const ledger::Gauge& gauge, std::uint64_t threshold);

// It repeats, or it levelled off.
bool shows_bound(const ledger::Gauge& gauge, std::uint64_t threshold);

}  // namespace clleak
