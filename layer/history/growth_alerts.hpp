#pragma once

#include <array>
#include <span>

#include "layer/ledger/alerts.hpp"
#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// Warns while the live objects of one type have been rising since the start.
class GrowthAlerts {
 public:
  explicit GrowthAlerts(Alerts& alerts) : alerts_(alerts) {}

  // `samples` are the history's, oldest first.
  void check(LedgerWriter& ledger, std::span<const Index> samples);

 private:
  Alerts& alerts_;
  std::array<std::uint64_t, ledger::object_type_count> last_said_{};
};

}  // namespace clleak::layer
