// A process's memory: mapped files and resident pages.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/platform/address_range.hpp"
#include "common/platform/files.hpp"

namespace clleak {

struct Mapping {
  std::uintptr_t end = 0;
  std::string file;  // the kernel's absolute path; empty for anonymous memory
};

// Lowest address first. `process` is a pid, or "self".
std::vector<Mapping> mappings_of(const std::string& process);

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
