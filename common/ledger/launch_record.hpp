// The sizes with which kernels were launched. A kernel that crashes has most often outrun a buffer.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "common/ledger/layout.hpp"

namespace clleak::ledger {

// A kernel that gives each work-item one element needs at least a byte for each.
constexpr std::uint64_t bytes_lacking(ObjectType type, std::uint64_t bytes,
                                      std::uint64_t work_items) {
  const bool is_array =
      type == ObjectType::buffer || type == ObjectType::sub_buffer || is_allocation(type);
  return is_array && bytes != 0 && bytes < work_items ? work_items - bytes : 0;
}

constexpr std::uint64_t work_items_in(std::span<const std::uint64_t> work_size) {
  std::uint64_t items = 1;
  for (const std::uint64_t size : work_size) {
    if (__builtin_mul_overflow(items, size, &items)) return UINT64_MAX;
  }
  return items;
}

struct Launch {
  struct Argument {
    Index created;  // stack
    std::uint16_t index;
    ObjectType type;
    std::uint64_t bytes;  // from a pointer, to the end of its allocation; 0 if that is unknown
  };

  Index queue;
  Index stack;
  Index kernel_name;  // text
  std::uint8_t dimensions;
  std::uint8_t argument_count;
  std::array<std::uint64_t, 3> global_size;
  std::array<Argument, 16> memory;  // if the kernel has more such arguments, the smallest

  [[nodiscard]] constexpr std::span<const std::uint64_t> work_size() const {
    return std::span(global_size).first(dimensions);
  }
  [[nodiscard]] constexpr std::span<const Argument> arguments() const {
    return std::span(memory).first(argument_count);
  }
  [[nodiscard]] constexpr std::uint64_t shortfall() const {
    const std::uint64_t items = work_items_in(work_size());
    std::uint64_t sum = 0;
    for (const Argument& argument : arguments())
      sum += std::min(bytes_lacking(argument.type, argument.bytes, items), UINT64_MAX - sum);
    return sum;
  }
};

// Each EnqueueSiteRecord of a kernel has one for its latest launch. It may have a second, for an
// earlier launch whose buffers looked too small.
struct LaunchRecord {
  static constexpr Table table = Table::launches;
  static constexpr Index capacity = 1 << 16;

  std::uint32_t sequence;
  // If this is not 0, the record is a copy from when a wait failed, and stays as it is.
  std::uint32_t failed_wait;
  std::uint64_t unwaited;  // of such a copy: the site's launches then
  std::uint64_t number;    // of the command on its queue
  std::uint64_t stamp;     // by which the layer knows the same launch again
  Launch launch;
};

}  // namespace clleak::ledger
