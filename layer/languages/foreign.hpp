// Reaches the data and the functions of a runtime whose headers the layer is built without.
#pragma once

#include <cstddef>

#include "common/platform/modules.hpp"

namespace clleak::layer {

template <class Value = const std::byte*>
__attribute__((no_sanitize("address", "thread"))) Value field_at(const void* object,
                                                                 std::size_t offset) {
  return *reinterpret_cast<const Value*>(static_cast<const std::byte*>(object) + offset);
}

// Returns whether the symbol exists.
template <class Target>
bool bind_symbol(Target*& pointer, void* symbol) {
  pointer = reinterpret_cast<Target*>(symbol);
  return pointer != nullptr;
}

template <class Target>
bool bind_global(Target*& pointer, const char* name) {
  return bind_symbol(pointer, find_global_symbol(name));
}

}  // namespace clleak::layer
