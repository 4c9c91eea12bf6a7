#pragma once

#include <cstdint>
#include <string>

#include "common/platform/address_range.hpp"

namespace clleak {

struct ResidentMemory {
  std::uint64_t total;
  std::uint64_t anonymous;  // without mapped files and shared memory
};

// In bytes, or zeros if it cannot be read. `process` is a pid, or "self", for which it does not use
// malloc.
ResidentMemory resident_memory(const std::string& process);

// How much of that memory of this process is resident. Past 4 GiB it is an estimate. It does not
// use malloc, but needs some kilobytes of stack.
std::uint64_t resident_bytes(AddressRange range);

}  // namespace clleak
