// Numbers and names as people read them.
#pragma once

#include <cstdint>
#include <string>

#include <vector>

#include "clleak/shared/numbers.hpp"
#include "clleak/shared/object_words.hpp"
#include "tools/cli/report/report.hpp"

namespace clleak {

std::string listed(const std::vector<std::string>& items);  // a, b and c
std::string duration(std::uint64_t nanoseconds);            // 3.2 s

// What a parameter takes: "an event", or "a memory object" for any kind of cl_mem.
std::string one_handle_of(ledger::ObjectType type);

// "2 per command" or "one per 5 commands". Empty if there were too few commands to go by.
std::string rate_per_command(std::uint64_t count, std::uint64_t commands);

// "exited with status 0", "was killed by SIGKILL", ...
std::string how_it_ended(const Process& process);

}  // namespace clleak
