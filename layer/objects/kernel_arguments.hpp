#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "layer/objects/handle.hpp"
#include "layer/objects/sharded_map.hpp"

namespace clleak::layer {

// The objects that each kernel's arguments name. Setting an argument retains nothing.
class KernelArguments {
 public:
  struct Argument {
    std::uint32_t index = 0;
    Identity object;
    Identity storage;  // the object that owns the memory, if `object` is a sub-buffer or a view
    const void* pointer = nullptr;  // into an allocation
    ledger::Index created = 0;      // stack
    std::uint64_t bytes = 0;
  };

  // With no object, the argument is a plain value.
  void set(const void* kernel, const Argument& argument) {
    kernels_.update(key(kernel), [&](std::vector<Argument>& arguments) {
      const auto known = std::ranges::find(arguments, argument.index, &Argument::index);
      const bool names_object = argument.object.handle.address != nullptr;
      if (known == arguments.end()) {
        if (names_object) arguments.push_back(argument);
      } else if (names_object) {
        *known = argument;
      } else {
        arguments.erase(known);
      }
    });
  }

  template <class Visit>
  void for_each(const void* kernel, Visit visit) {
    kernels_.visit(key(kernel), [&](const std::vector<Argument>& arguments) {
      for (const Argument& argument : arguments) visit(argument);
    });
  }

  void copy(const void* source, const void* clone) {
    std::vector<Argument> copies;
    for_each(source, [&](const Argument& argument) { copies.push_back(argument); });
    kernels_.update(key(clone), [&](auto& arguments) { arguments = std::move(copies); });
  }

  void forget(const void* kernel) { kernels_.take(key(kernel)); }

 private:
  static std::uint64_t key(const void* kernel) { return reinterpret_cast<std::uintptr_t>(kernel); }

  ShardedMap<std::vector<Argument>> kernels_;
};

}  // namespace clleak::layer
