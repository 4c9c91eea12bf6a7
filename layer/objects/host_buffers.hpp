#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "common/platform/address_range.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/objects/faults.hpp"
#include "layer/objects/object_table.hpp"
#include "layer/objects/range_map.hpp"

namespace clleak::layer {

// The live buffers and images that were made with CL_MEM_USE_HOST_PTR over ordinary memory, each
// known by its call number. If two share memory and commands use both, the result is undefined.
class HostBuffers {
 public:
  HostBuffers(ObjectTable& objects, Faults& faults) : objects_(objects), faults_(faults) {}

  [[nodiscard]] bool any() const { return any_.load(std::memory_order_relaxed); }

  void add(Identity object, Index stack, AddressRange range);
  // Returns its range, if it was one of these and a command has used it.
  std::optional<AddressRange> remove(std::uint64_t call_number);
  // A command names the object for the first time. It need not be one of these.
  void note_first_use(std::uint64_t call_number);
  // Whether a command may write to some of that memory through one of these.
  bool is_used(AddressRange range);

 private:
  struct Buffer {
    Identity object;
    Index stack;
    AddressRange range;
    bool is_used = false;
  };

  ObjectTable& objects_;
  Faults& faults_;
  std::atomic<bool> any_ = false;
  Mutex mutex_;
  std::unordered_map<std::uint64_t, Buffer> buffers_;
  RangeMap<const Buffer*> used_;
};

}  // namespace clleak::layer
