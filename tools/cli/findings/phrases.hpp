// Phrases that several kinds of finding, and several outputs, have in common.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/ledger/object_words.hpp"
#include "common/text/numbers.hpp"
#include "tools/cli/model/report.hpp"

namespace clleak {

std::string listed(const std::vector<std::string>& items);  // a, b and c
std::string duration(std::uint64_t nanoseconds);            // 3.2 s

// What a parameter takes: "an event", or "a memory object" for any kind of cl_mem.
std::string one_handle_of(const Object& object);
// The functions that retain and release it.
ObjectWords functions_for(const Object& object);

// "3 buffers (384 B)"
std::string amount_of(const ObjectTotal& objects);
std::string amount_of(const Finding& finding);
std::string amounts_of(const std::vector<ObjectTotal>& objects);

// For a frame with no line: "libx.so+0x1a2b".
std::string address_of(const Frame& frame);
// "load at cache.cpp:12"
std::string name_and_place(const Frame& frame);

// How the handle reached the call, how often, and whether the driver saw it.
std::vector<Detail> details_of_bad_call(const Finding& finding);
// For a finding about queues: the commands of each kernel, if there are several.
std::vector<Detail> details_of_kernels(const Finding& finding);

// For objects that a pool may keep: tells of the commands that were not waited for, if any.
void explain_unwaited_users(const Finding& finding, Explanation& words);
// "about 2.0 MiB for each"
std::string memory_for_each_of(const Finding& finding);

// "2 per command" or "one per 5 commands". Empty if there were too few commands to go by.
std::string rate_per_command(std::uint64_t count, std::uint64_t commands);

// "about 4.0 KiB for each create or enqueue, and 2.0 MiB per second"
std::string rate_of_memory(std::uint64_t bytes, std::uint64_t calls, std::uint64_t nanoseconds);

// Less memory than this that is nobody's is only what any allocator keeps at hand.
inline constexpr std::uint64_t least_unowned_to_tell = 16 << 20;
inline constexpr const char* freed_but_kept =
    "it was freed, and the allocator has not given it back";

// "3 unfinished commands" if all of them are proven to be, and else "3 commands not waited for".
std::string commands_in_flight(std::uint64_t count, std::uint64_t proven);

inline constexpr const char* advice_for_unset_event =
    "Call clSetUserEventStatus on every path, error paths too, before releasing the event.";
inline constexpr const char* advice_for_reused_address =
    "An earlier object had the same address, so run again with --quarantine to catch a stale "
    "handle.";
inline constexpr const char* advice_for_fork =
    "Start workers with spawn, or with fork and then exec; in Python, use "
    "multiprocessing.get_context(\"spawn\"). Or fork before the first OpenCL call, even one that "
    "only lists platforms.";

// "exited with status 0", "was killed by SIGKILL", ...
std::string how_it_ended(const Process& process);

}  // namespace clleak
