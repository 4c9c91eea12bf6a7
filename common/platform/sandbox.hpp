// A seccomp filter may kill a process for any system call that its program does not make by itself,
// and nothing tells which those are. So under such a filter, the layer makes do with common calls.
#pragma once

namespace clleak {

// How many filters the calling thread has.
int count_system_call_filters();
// Likewise for the parent process, or the own count if that cannot be seen.
int count_parents_system_call_filters();

// That many filters are a container's or a service manager's, and are not made for this program.
// Until this is called, no filter is its own.
void trust_system_call_filters(int count);

// Whether the program has had any more than those. It asks the system anew, which takes some
// microseconds, since a program may lock itself in at any time. It does not use malloc.
bool is_sandboxed();
// The last answer of that.
bool was_sandboxed();

}  // namespace clleak
