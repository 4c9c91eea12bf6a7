// What only ELF's dynamic linker can be asked.
#pragma once

#include <string_view>

namespace clleak {

// An address in the first module that was linked with the library of that name, or null.
const void* module_that_needs(std::string_view name);
// The innermost code on the stack that is not in this module, the C library or the dynamic linker.
// In a constructor function, that is what called dlopen; at start-up there is none, and it is null.
const void* calling_module();

// dlmopen gives what it loads a C library of its own, which never hears of the program's exit or
// fork. Returns the function of that name in the program's one, or null if this module shares it.
void* in_programs_c_library(const char* name);
template <class Function>
Function* programs_version_of(Function* own, const char* name) {
  void* other = in_programs_c_library(name);
  return other != nullptr ? reinterpret_cast<Function*>(other) : own;
}

// Whether the program's own look-ups would find the symbol. Unlike find_global_symbol, it leaves
// out the modules that were opened locally together with this one.
bool is_visible_to_program(const char* name);

}  // namespace clleak
