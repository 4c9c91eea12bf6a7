// A finding that only follows from one of another kind is shown in that one's entry.
#pragma once

#include <vector>

#include "tools/cli/output/entry.hpp"

namespace clleak {

// Takes out the blocked threads, and each process's leading failure for lack of memory, with
// their consequences.
std::vector<Entry> take_causes(std::vector<Entry>& entries);

// What grew in a process that died is of course still referenced. Returns whether the finding is
// about such objects, and has joined the entry of their growth.
bool add_to_its_growth(const Finding& finding, std::vector<Entry>& entries);

}  // namespace clleak
