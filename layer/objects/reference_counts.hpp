#pragma once

#include <cstdint>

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
  // stack, or 0 if the call is any other. To be given the table spares it a load.
  CLLEAK_ALWAYS_INLINE static Index count_repeat(ObjectTable& table, Handle handle, int change,
                                                 std::uintptr_t frame) noexcept {
    // A sub-device has two functions for each, and a repeat is not told by its function.
    if (handle.type == ObjectType::sub_device) return 0;
    ObjectTable::Shard& shard = table.shard_of(address_of(handle));
    if (!shard.retain_history.may_repeat(address_of(handle), change) || !shard.mutex.try_lock())
      return 0;
    const Index stack = shard.retain_history.count_repeat(change, frame);
    shard.mutex.unlock_briefly_held();
    return stack;
  }

  struct Counted {
    bool stays_alive = false;         // call undo_count if the driver refuses
    HandleIndex::Entry last_release;  // if it has a record, pass it to end_release
    bool was_used = false;            // in that case: whether some command has named it
    bool is_leaving = false;          // and whether it is memory that nothing else keeps alive
  };
  // Counts a retain or a release if the program references the object.
  Counted count(Handle handle, int change, std::uintptr_t frame, const KnownStack& stack);
  void undo_count(Handle handle, int change, Index stack);

  // For a retain that the driver has accepted, even of a borrowed handle. False if that is unknown.
  bool retain(Handle handle, Index stack = 0);

  // Likewise for a release. It does nothing if the program has no reference.
  void release(Handle handle);

  // The second half of a last release, once the driver has answered. Until then the record stays.
  // It leaves the caller what Lifetimes::drop_reference does, which spares an indirect call.
  bool end_release(HandleIndex::Entry entry, bool succeeded, Index stack, ObjectRecord& dropped);

 private:
  void count_and_keep(ObjectTable::Shard& shard, HandleIndex::Entry entry, int change,
                      std::uintptr_t frame, KnownStack stack);
  void restore_reference(ObjectRecord& record);

  ObjectTable& table_;
  Lifetimes& lifetimes_;
};

}  // namespace clleak::layer
