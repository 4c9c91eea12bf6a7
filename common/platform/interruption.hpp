// Requests to stop that reach the launcher when it has no program left to pass them on to. They
// count from Child::allow_interruption on.
#pragma once

namespace clleak {

// Whether a Ctrl-C is waiting out its second.
bool is_being_interrupted();

// A shell stops its loop or script at Ctrl-C only if the command died of it.
[[noreturn]] void die_of_interrupt();

}  // namespace clleak
