// Gets clleak's stand-in into a child that has been made but has not run yet. Nothing on disk or in
// the registry changes.
#pragma once

#include <string>
#include <vector>

#include "common/platform/windows/win32.hpp"

namespace clleak {

// Returns false if the child is out of reach, and then leaves it as it was. `variables` are
// "name=value" entries for take_delivery.
bool inject(HANDLE process, HANDLE thread, const std::string& library,
            const std::vector<std::string>& variables);

struct Arrival {
  bool is_first = false;  // no other DLL of the program's has run its constructors yet
  std::vector<std::string> variables;
};

// The library calls it from its DllMain. It takes the traces of the injection out of the
// executable.
Arrival take_delivery();

// An image's tables can refer only to what lies less than 2 GiB above it. Null if there is no room.
std::byte* allocate_above(HANDLE process, const void* image, std::size_t bytes);

// Writes to a process's memory, even if that is read-only.
bool overwrite(HANDLE process, const void* address, const void* content, std::size_t bytes);

}  // namespace clleak
