// Functions that have no slot in the dispatch table. The program looks them up by name.
#pragma once

#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "layer/calls/api.hpp"
#include "layer/calls/recent_failures.hpp"

namespace clleak::layer {

struct ExtensionRule {
  std::string_view name;
  std::size_t parameters;
  void* (*hook_for)(void* function);
};

// Those of every system, and then those of this one.
std::vector<ExtensionRule> extension_rules();
std::span<const ExtensionRule> rules_of_this_system();

// What to give the program for the driver's function of that name: a hook, or the function itself.
void* hook_extension(std::string_view name, void* function);

namespace handlers {

struct LookUp {
  static constexpr bool checks_itself = true;

  static void* call(const char* call, auto forward, auto... arguments) {
    const char* wanted = std::get<const char*>(std::tuple(arguments...));
    if (void* own = wanted != nullptr ? api_function(wanted) : nullptr) return own;
    void* function = forward(arguments...);
    if (wanted == nullptr) return function;
    if (function != nullptr) return hook_extension(wanted, function);
    note_minor_failure(call, CL_SUCCESS, wanted);
    return nullptr;
  }
};

}  // namespace handlers
}  // namespace clleak::layer
