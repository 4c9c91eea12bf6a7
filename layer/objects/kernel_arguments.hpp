#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "layer/objects/objects.hpp"
#include "layer/objects/sharded_map.hpp"

namespace clleak::layer {

// The objects that each kernel's arguments name. Setting an argument retains nothing.
class KernelArguments {
 public:
  struct Argument {
    std::uint32_t place;
    Identity storage;
  };

  // With nothing, the argument is no object.
  void set(const void* kernel, std::uint32_t place, const std::optional<Identity>& storage) {
    kernels_.update(key(kernel), [&](std::vector<Argument>& arguments) {
      std::erase_if(arguments, [&](const Argument& known) { return known.place == place; });
      if (storage) arguments.push_back({place, *storage});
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
