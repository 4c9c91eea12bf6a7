// A process's memory: mapped files and resident pages.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/platform/files.hpp"

namespace clleak {

// Extends the file and maps the new part, shared. Writing there can raise no signal, and a forked
// child does not inherit it. Returns null with errno set.
void* map_new_part(const UniqueFd& file, std::uint64_t offset, std::size_t bytes);
void unmap_part(void* part, std::size_t bytes);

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

// In bytes, or zeros if it cannot be read. `process` is a pid, or "self".
ResidentMemory resident_memory(const std::string& process);

// Whether the word at this address can be read without a fault. It needs no descriptor.
bool is_readable_word(std::uintptr_t address);

}  // namespace clleak
