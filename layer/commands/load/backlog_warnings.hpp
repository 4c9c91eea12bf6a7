#pragma once

#include <atomic>
#include <string_view>

#include "common/ledger/backlog_rule.hpp"
#include "layer/commands/log/enqueue_sites.hpp"
#include "layer/ledger/live_warnings.hpp"

namespace clleak::layer {

// Warns when work is proven to have passed its threshold, and again each time that it has doubled.
// The queues share it, so a hundred that grow together say no more than one.
class BacklogWarnings {
 public:
  BacklogWarnings(LiveWarnings& warnings, const ledger::BacklogRules& rules)
      : warnings_(warnings), commands_{rules.commands}, bytes_{rules.bytes} {}

  // `proven` is what is known to be unfinished at this moment. `where` says whose load it is. The
  // warning names the busiest of `sites`.
  void check(ledger::Measure measure, const ledger::Load& load, const ledger::Work& proven,
             std::string_view where, const EnqueueSites& sites) {
    Watch& watch = measure == ledger::Measure::bytes ? bytes_ : commands_;
    const ledger::BacklogRule& rule = watch.rule;
    const ledger::Gauge& gauge = rule.unfinished(load);
    if (rule.of(load.peak_proven) <= rule.threshold() || !rule.has_runaway_thread(load)) return;
    const bool is_proven = rule.of(proven) > rule.threshold();
    const std::uint64_t figure = is_proven ? rule.of(proven) : gauge.now;
    if (rule.is_passed_by(figure, gauge.current.rising) && watch.has_doubled(figure))
      warn(measure, load, is_proven ? &proven : nullptr, where, sites);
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

  void warn(ledger::Measure measure, const ledger::Load& load, const ledger::Work* proven,
            std::string_view where, const EnqueueSites& sites);

  LiveWarnings& warnings_;
  Watch commands_;
  Watch bytes_;
};

}  // namespace clleak::layer
