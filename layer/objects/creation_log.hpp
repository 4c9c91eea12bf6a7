#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "layer/objects/object_table.hpp"

namespace clleak::layer {

// The objects in the order of their creation, so that clleak_alive_since need not look at older
// ones. It starts at the first clleak_mark, and costs other programs nothing.
class CreationLog {
 public:
  explicit CreationLog(ObjectTable& objects) : objects_(objects) {}

  // The number of the last call that created or enqueued.
  std::uint64_t mark();

  // Call it once the object has its record.
  void add(Handle handle, std::uint64_t call_number) {
    if (is_on_.load(std::memory_order_acquire)) append({handle, call_number});
  }

  // Those that the program references, oldest first.
  std::vector<ObjectRecord> alive_since(std::uint64_t mark);

 private:
  struct Entry {
    Identity object;
    // Threads can log their objects out of turn, so this is the highest call number so far.
    std::uint64_t highest_call;
  };

  void append(Identity object);

  ObjectTable& objects_;
  std::atomic<bool> is_on_ = false;
  Mutex mutex_;
  std::uint64_t first_mark_ = UINT64_MAX;
  std::vector<Entry> entries_;
};

}  // namespace clleak::layer
