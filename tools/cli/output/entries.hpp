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

  [[nodiscard]] const Finding& first() const { return *findings.front(); }
};

// What to change first comes first: within a kind, what recurs is ahead of what happened once.
// docs/views.md says what is folded.
std::vector<Entry> folded_entries(const Report& report);

// One for each finding, in the report's order, but with running out of memory first.
std::vector<Entry> single_entries(const Report& report);

}  // namespace clleak
