// The dynamic linker, and the executable and the libraries that it has loaded into this process.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/platform/address_range.hpp"

namespace clleak {

struct LoadedModule {
  AddressRange range;
  std::uintptr_t bias = 0;  // an address less this is the offset that the file's symbols go by
  std::string name;         // as it was loaded; empty for the executable
  std::string build_id;     // raw bytes

  bool operator==(const LoadedModule&) const = default;
};

// These three may take the dynamic linker's lock.
std::vector<LoadedModule> loaded_modules();
// It rises with each module that is loaded.
std::uint64_t count_module_loads();
// The executable and the libraries that it needs, directly or not, come first in loaded_modules.
std::size_t count_modules_from_start_up();

// Its absolute path.
std::string file_of_module(const LoadedModule& module);

// Fills `addresses` with the calling thread's return addresses, innermost first, and returns how
// many. It uses the system's unwinder, which is slow, since it remembers nothing.
std::size_t unwind_uncached(std::span<void*> addresses);
// Likewise, but it goes only as far as it must: until `is_last` holds for a return address, or up
// to a signal handler. It does not use malloc.
void unwind_until(bool (*is_last)(const void* return_address, void* data), void* data);

// Whether the code or the constants of the module that has this address contain those bytes.
bool module_contains(const void* address, std::string_view bytes);
// The path under which the module that has this address was loaded. Empty for the executable.
std::string module_name_at(const void* address);
std::string dynamic_linker_path();
// The canonical path of the module that has this address. Empty if there is none.
std::string module_path_at(const void* address);
// Keeps dlclose from unloading the module that has this address. Returns whether it could.
bool keep_module_loaded(const void* address);

// Null if no module in the global scope defines it. The program's dlerror() shows nothing of this.
void* find_global_symbol(const char* name);
// Likewise, but also null if that is only the stub which an executable has for a function whose
// address it takes.
void* find_global_definition(const char* name);
// As find_global_symbol, for a module that is loaded already, and the libraries that it needs.
void* find_symbol_from(const std::string& loaded_module, const char* name);

// With `global`, it is lazy, and other modules can bind to the library's symbols.
enum class Binding { lazy, now, global };

// These two return null on failure, and then library_error says why.
void* open_library(const std::string& name, Binding binding);
void* find_symbol(void* library, const char* name);
std::string library_error();

}  // namespace clleak
