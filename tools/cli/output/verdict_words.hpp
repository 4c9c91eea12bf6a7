// What the text and the page say of a report as a whole.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "tools/cli/output/entry.hpp"
#include "tools/cli/output/painter.hpp"

namespace clleak {

// The first findings of the notes that need more than a line, whatever the options say. With no
// error or warning, a note about memory is the only answer that the user gets.
std::set<const Finding*> notes_in_full(const std::vector<Entry>& entries);

// What to call a finding that only the baseline has.
const char* name_for_fixed(const Report& report);

// "suppressed 3x:" or "unused rule:", and then the rule.
std::string describe(const RuleUse& use, const Painter& painter);

// Empty unless the run is unaudited.
std::vector<LabelledRow> next_steps(const Report& report, const Options& options);

// "clean (1 note); saw 5 objects and 3 commands in 1 process; ..."
std::string summary_of(const Report& report, const Painter& painter);

}  // namespace clleak
