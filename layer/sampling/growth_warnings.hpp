#pragma once

#include <array>
#include <span>

#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/live_warnings.hpp"

namespace clleak::layer {

// Warns while the live objects of one type have been rising since the start.
class GrowthWarnings {
 public:
  explicit GrowthWarnings(LiveWarnings& warnings) : warnings_(warnings) {}

  // `samples` are the history's, oldest first.
  void check(LedgerWriter& ledger, std::span<const Index> samples);

 private:
  LiveWarnings& warnings_;
  std::array<std::uint64_t, ledger::object_type_count> last_said_{};
};

}  // namespace clleak::layer
