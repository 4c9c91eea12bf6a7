#include "layer/commands/backlog_warnings.hpp"

#include "common/platform/inlining.hpp"
#include "common/text/numbers.hpp"

namespace clleak::layer {

CLLEAK_RARE_PATH void BacklogWarnings::warn(ledger::Measure measure, const ledger::Load& load,
                                            std::string_view where, const EnqueueSites& sites) {
  const bool by_bytes = measure == ledger::Measure::bytes;
  const ledger::WorstBurst& burst = load.worst;
  const ledger::Nanoseconds length = burst.peak - burst.start;
  warnings_.raise(
      {"possible backlog: " +
           (by_bytes ? byte_size(load.held_bytes.now) + " of released memory held by " : "") +
           counted(load.depth.now, "unfinished command") + " on " + std::string(where) + "; " +
           rounded(per_second(burst.enqueued, length)) + " enqueued and " +
           rounded(per_second(burst.finished, length)) + " finished per second",
       sites.busiest(by_bytes ? &EnqueueSites::Record::held_bytes : &EnqueueSites::Record::depth)});
}

}  // namespace clleak::layer
