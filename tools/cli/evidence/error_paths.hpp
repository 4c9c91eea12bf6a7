// Which objects were left behind because a call failed, and the clean-up after it never ran.
#pragma once

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

// Adds the failed call to the part, if it seems to have left the part's objects behind. They must
// have been made before it, and one of these must hold:
// - The process created and enqueued nothing more, as when it prints the error and exits.
// - They were made shortly before, and the function that led to both did no more work, as when a
//   test of a device returns early.
// - The path leaked one object shortly before each failure and released its others, as when a loop
//   says `continue`.
//
// This is a guess, so it changes neither the severity nor the exit status.
void add_failed_call(const Audit& by_failure, Part& part);

}  // namespace clleak
