// Whether a figure that passed its threshold has shown a bound. A burst lasts until the figure
// falls to a tenth of its peak. Only the last 16 that reached three quarters of the threshold
// count.
#pragma once

#include <cstdint>

#include "common/ledger/load.hpp"

namespace clleak {

// Two drained bursts peaked within a quarter of each other, one of them is past the threshold, and
// no later one went higher. With a threshold of 10,000, bursts of 12,000 and 14,000 repeat, but not
// if one of 30,000 follows them.
bool repeats(const ledger::Gauge& gauge, std::uint64_t threshold);

// It repeats, or it levelled off.
bool shows_bound(const ledger::Gauge& gauge, std::uint64_t threshold);

}  // namespace clleak
