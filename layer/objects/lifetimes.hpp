#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "layer/objects/live_memory.hpp"
#include "layer/objects/object_table.hpp"

namespace clleak::layer {

struct NewObject {
  Handle handle{};  // with its exact type
  Index stack = 0;
  std::uint64_t call_number = 0;
  Index kernel_name = 0;
  Index companion = 0;                   // see ledger::ObjectRecord
  std::uint64_t bytes = 0;               // of its own memory
  ledger::CommandId command{};           // of an event
  Handle parent{};                       // kept alive by the new object
  std::span<const Handle> also_keeps{};  // likewise
  bool creation_unseen = false;
  bool ignored = false;
};

// Makes each object's record, and drops it once nothing keeps the object alive. As in OpenCL, an
// object holds an implicit reference to its parents: a kernel to its program, and so on.
class Lifetimes {
 public:
  using OnDropped = std::function<void(const ObjectRecord&)>;

  // `on_dropped` gets a copy of each record that has been dropped, with no lock held.
  Lifetimes(ObjectTable& table, LiveMemory& memory, OnDropped on_dropped)
      : table_(table), memory_(memory), on_dropped_(std::move(on_dropped)) {}

  // Replaces any record at the same address, since drivers reuse addresses at once.
  void add(const NewObject& object);
  // Takes back the last release of an allocation, whose record was this. Returns its handle.
  Handle revive(const ObjectRecord& allocation, Handle context);

  // For a memory object whose record `is_leaving`, before the driver sees its last release. The
  // driver may destroy it inside that call, and a destructor callback may then let another thread
  // allocate. So the memory that will go with it stops counting as live now. Returns the
  // record that has that memory, or null if none goes.
  const ObjectRecord* begin_to_leave(const ObjectRecord& memory) {
    const ObjectRecord* owner = memory.bytes != 0 ? &memory : take_storage_along(memory);
    if (owner != nullptr) memory_.remove(owner->stack, owner->bytes);
    return owner;
  }
  // The driver has refused that release.
  void stay(ObjectRecord& memory);

  // Gives back one implicit reference. Does nothing for 0.
  void release_implicitly(Index index);
  // Likewise, for a caller that holds the shard's lock. If that drops the record, it copies it to
  // `dropped` and returns true. The caller must then unlock, and call `finish_drop`.
  bool drop_reference(HandleIndex::Entry entry, ObjectTable::Shard& shard, ObjectRecord& dropped);
  // Calls `on_dropped`, and then `release_parents`.
  void finish_drop(const ObjectRecord& object);
  void release_parents(const ObjectRecord& object);

 private:
  Index retain_implicitly(Handle handle);
  Index retain_all_implicitly(std::span<const Handle> handles, std::uint64_t owner);
  void fill(ObjectRecord& record, const NewObject& object, std::array<Index, 2> parents) const;
  void add_record(const NewObject& object, std::array<Index, 2> parents,
                  std::unique_lock<ShortLock> lock);
  void release_slowly(Index index);
  const ObjectRecord* take_storage_along(const ObjectRecord& view);

  ObjectTable& table_;
  LiveMemory& memory_;
  OnDropped on_dropped_;
};

}  // namespace clleak::layer
