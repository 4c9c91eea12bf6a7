// Numbers and names as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "clleak/shared/ledger_layout.hpp"
#include "tools/cli/report/report.hpp"

namespace clleak {

std::string with_commas(std::uint64_t number);                    // 12,345
std::string byte_size(std::uint64_t bytes);                       // 1.5 KiB
std::string counted(std::uint64_t count, std::string_view noun);  // 3 buffers
std::string listed(const std::vector<std::string>& items);        // a, b and c

// "3 buffers (384 B)". `object` is the name in the JSON report.
std::string amount(std::uint64_t count, std::string_view object, std::uint64_t bytes);

// "exited with status 0", "was killed by SIGKILL", ...
std::string how_it_ended(const Process& process);

struct ObjectWords {
  std::string_view name;  // in the JSON report
  std::string_view retain;
  std::string_view release;
};
ObjectWords words_for(ledger::ObjectType type);

}  // namespace clleak
