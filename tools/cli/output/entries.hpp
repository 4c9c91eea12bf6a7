// The text and the page show findings with one cause as one entry. The JSON keeps each of them.
#pragma once

#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

struct Entry {
  std::vector<const Finding*> findings;  // at least one
  Explanation words;
  // Whether they are equals. Otherwise the first stands for all, and the words tell of the others.
  bool is_list = false;
  bool has_consequences = false;  // the first is the cause of the others

  [[nodiscard]] const Finding& first() const { return *findings.front(); }
};

// What to change first comes first: within a kind, what recurs is ahead of what happened once.
// docs/views.md says what is folded.
std::vector<Entry> folded_entries(const Report& report);

// What has stopped the program leads the report, whatever its severity: first a thread that is
// blocked, and then running out of memory. Lower comes first.
int lead_rank(const Finding& finding);

// One for each finding, in the report's order within each rank.
std::vector<Entry> single_entries(const Report& report);

}  // namespace clleak
