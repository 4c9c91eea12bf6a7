#include "layer/commands/load/backlog_warnings.hpp"

#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"
#include "common/text/numbers.hpp"

namespace clleak::layer {
namespace {

std::string describe_backlog(ledger::Measure measure, const ledger::Load& load,
                             const ledger::Work* proven, std::string_view where) {
  const bool by_bytes = measure == ledger::Measure::bytes;
  const ledger::WorstBurst& burst = load.worst;
  const ledger::Nanoseconds length = burst.peak - burst.start;
  std::string message = "possible backlog: ";
  if (by_bytes) {
    message += byte_size(proven != nullptr ? proven->bytes : load.held_bytes.now) +
               " of released memory held by ";
  }
  message += proven != nullptr ? counted(proven->commands, "unfinished command")
                               : counted(load.depth.now, "command") + " not waited for";
  message += " on " + std::string(where) + "; " + rounded(per_second(burst.enqueued, length)) +
             " enqueued";
  if (proven != nullptr)
    message += " and " + rounded(per_second(burst.finished, length)) + " finished";
  return message + " per second";
}

}  // namespace

CLLEAK_RARE_PATH void BacklogWarnings::warn(ledger::Measure measure, const ledger::Load& load,
                                            const ledger::Work* proven, std::string_view where,
                                            const EnqueueSites& sites) {
  const auto figure = measure == ledger::Measure::bytes ? &EnqueueSites::Record::held_bytes
                                                        : &EnqueueSites::Record::depth;
  on_side_stack([&] {
    warnings_.raise({describe_backlog(measure, load, proven, where), sites.busiest(figure)});
  });
}

}  // namespace clleak::layer
