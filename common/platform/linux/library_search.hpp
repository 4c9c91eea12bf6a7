// Repeats the dynamic linker's search for a library, to learn what lies beyond its first match.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clleak {

// The files that a request for `name` could get, as absolute paths in the order of the search.
// `requester` is an address in the module that asks, whose RPATH and RUNPATH count.
std::vector<std::string> library_candidates(const std::string& name, const void* requester);

// The paths that the content of an ld.so.cache file has for `name`, in order.
std::vector<std::string> cached_libraries(std::string_view cache, std::string_view name);

// Whether the file is ELF for another word size or processor, which the search passes over.
bool is_for_another_machine(const std::string& path);

}  // namespace clleak
