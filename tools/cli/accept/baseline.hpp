// Matches a run's findings with those of an earlier one. docs/accepting.md gives the rule.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/cli/report/report.hpp"

namespace clleak {

struct Comparison {
  struct Match {
    std::vector<bool> known;      // for each of causes_of
    bool grown = false;           // the baseline has less of some cause
    std::uint64_t old_count = 0;  // of those causes
  };

  std::vector<Match> matches;           // for each finding
  std::vector<std::vector<bool>> gone;  // for each of the baseline's, by all its causes
};

Comparison compare(const Report& baseline, const Report& report);

}  // namespace clleak
