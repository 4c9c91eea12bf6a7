#pragma once

#include <atomic>
#include <string_view>

#include "common/ledger/backlog_rule.hpp"
#include "layer/commands/enqueue_sites.hpp"
#include "layer/ledger/live_warnings.hpp"

namespace clleak::layer {

// Warns when unfinished work passes its threshold, and again each time that it has doubled. The
// queues share it, so a hundred that grow together say no more than one.
class BacklogWarnings {
 public:
  BacklogWarnings(LiveWarnings& warnings, const ledger::BacklogRules& rules)
      : warnings_(warnings), commands_{rules.commands}, bytes_{rules.bytes} {}

  // `where` says whose load it is. The warning names the busiest of `sites`.
  void check(ledger::Measure measure, const ledger::Load& load, std::string_view where,
             const EnqueueSites& sites) {
    Watch& watch = measure == ledger::Measure::bytes ? bytes_ : commands_;
    const ledger::Gauge& gauge = measure == ledger::Measure::bytes ? load.held_bytes : load.depth;
    if (watch.rule.is_passed_by(gauge.now, gauge.current.rising) && watch.has_doubled(gauge.now))
      warn(measure, load, where, sites);
  }

 private:
  struct Watch {
    const ledger::BacklogRule rule;
    std::atomic<std::uint64_t> last_said = 0;

    bool has_doubled(std::uint64_t figure) {
      std::uint64_t last = last_said.load(std::memory_order_relaxed);
      return figure >= 2 * last && last_said.compare_exchange_strong(last, figure);
    }
  };

  void warn(ledger::Measure measure, const ledger::Load& load, std::string_view where,
            const EnqueueSites& sites);

  LiveWarnings& warnings_;
  Watch commands_;
  Watch bytes_;
};

}  // namespace clleak::layer
