// What a preloaded library needs to stand in front of the C library. None of it uses malloc itself,
// or the C++ library.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/platform/address_range.hpp"

namespace clleak {

// The definition that the program would have got without this module. Null if there is none.
void* find_next_symbol(const char* name);
// Whether another loaded module defines or needs it. To ask for a symbol that is missing would call
// malloc, and the caller may be inside a malloc of the program's that holds a lock.
bool is_named_elsewhere(const char* name);
// Later look-ups pass over this module's definition, as if it had none.
void withdraw_export(const char* name);
// The addresses of the module that has this one. Empty if there is none.
AddressRange module_around(const void* address);
// A zeroed page for good, which a child finds zeroed again however it was forked. Null if there is
// no memory.
void* page_wiped_on_fork();

// These take the arguments of mmap, mprotect and mremap.
bool is_anonymous_mapping(int flags);
bool replaces_mapping(int flags);
bool allows_writing(int protection);
bool is_mapping(const void* result);
// The kernel maps whole pages.
AddressRange pages_at(const void* start, std::size_t bytes);

}  // namespace clleak
