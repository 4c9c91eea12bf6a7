#pragma once

#include <cstdint>
#include <mutex>

#include "layer/objects/lifetimes.hpp"

namespace clleak::layer {

// The program's own reference count of each object. CL_*_REFERENCE_COUNT will not do, since it
// includes the driver's references and so differs between runtimes.
//
// A release is counted before the driver sees it, because another thread may get the same address
// straight afterwards. If the driver refuses the call, the count is undone.
class ReferenceCounts {
 public:
  ReferenceCounts(ObjectTable& table, Lifetimes& lifetimes)
      : table_(table), lifetimes_(lifetimes) {}

  // Counts a retain (+1) or a release (-1) that repeats the last one, as in a loop. Returns its
  // stack, or 0 if the call is any other.
  __attribute__((always_inline)) Index count_repeat(Handle handle, int change, const char* call,
                                                    std::uintptr_t frame) noexcept {
    ObjectTable::Shard& shard = table_.shard_of(address_of(handle));
    if (!shard.retain_history.may_repeat()) return 0;
    const std::lock_guard lock(shard.mutex);
    return shard.retain_history.count_repeat(address_of(handle), change, call, frame);
  }

  struct Counted {
    bool stays_alive = false;  // call undo_count if the driver refuses
    Index last_release = 0;    // if it is not 0, pass it to end_release
  };
  // Counts a retain or a release if the program references the object.
  Counted count(Handle handle, int change, const char* call, std::uintptr_t frame,
                const KnownStack& stack) noexcept;
  void undo_count(Handle handle, int change, Index stack);

  // For a retain that the driver has accepted, even of a borrowed handle. Returns whether the
  // handle is known.
  bool retain(Handle handle, Index stack = 0);

  // The two halves of a release, before and after the driver. In between, the record stays. The
  // first gives 0 if the program has no reference.
  Index begin_release(Handle handle, Index stack = 0);
  void end_release(Index index, bool succeeded, Index stack = 0);

 private:
  Index start_release(ObjectRecord& record, Index index, Index stack);

  ObjectTable& table_;
  Lifetimes& lifetimes_;
};

}  // namespace clleak::layer
