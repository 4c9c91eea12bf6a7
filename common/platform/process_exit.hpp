// Hears of the turns in a process's life: a fork, the end of a thread, and its exit.
#pragma once

#include <this_system/hot_calls.hpp>
#include <vector>

#include "common/platform/address_range.hpp"

namespace clleak {

// As pthread_atfork. Windows has no fork.
void call_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)());
// The calling thread runs it before it can be joined. It must be the same handler each time.
void call_at_end_of_thread(void (*handler)(void* unused));

// It runs with the program's own exit handlers, and gets the exit status. glibc runs one that is
// registered during the libraries' destructors after all of them. Windows keeps the status to
// itself, so there it is that of SIGINT if Ctrl-C has been pressed, and otherwise 0.
void call_at_exit(void (*handler)(int status, void* unused));
// The code that runs those handlers and the libraries' destructors.
std::vector<AddressRange> code_of_exit();

// Windows kills all other threads between the program's destructors and those of its libraries.
// From the start of the exit, what is left to a driver's thread may therefore never be done.
inline bool other_threads_may_go() { return this_system::is_about_to_kill_threads(); }
// A lock that one of them had, in the layer or in the driver, is never let go.
inline bool other_threads_are_gone() { return this_system::has_killed_threads(); }

}  // namespace clleak
