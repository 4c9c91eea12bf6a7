// The entries of a report, in the order in which the text and the page show them.
#pragma once

#include <map>
#include <vector>

#include "tools/cli/model/report.hpp"
#include "tools/cli/output/entry.hpp"

namespace clleak {

// What to change first comes first: within a kind, what recurs is ahead of what happened once.
std::vector<Entry> folded_entries(const Report& report);

// One for each finding, in the report's order within each rank.
std::vector<Entry> single_entries(const Report& report);

// How much of it each process has, by index. It is empty for a saved report that does not tell.
std::map<std::size_t, ObjectTotal> shares_by_process(const Entry& entry);

// What explains a death stands where the crash would.
inline int lead_rank(const Finding& finding) {
  return traits_of(finding.has(Figure::explains_death) ? Kind::crash : finding.kind).lead_rank;
}

}  // namespace clleak
