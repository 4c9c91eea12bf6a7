#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <utility>

#include "layer/objects/object_table.hpp"

namespace clleak::layer {

struct NewObject {
  Handle handle{};  // with its exact type
  Index stack = 0;
  std::uint64_t call_number = 0;
  Index kernel_name = 0;
  Index queue = 0;                       // of a queue: its QueueRecord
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
  Lifetimes(ObjectTable& table, OnDropped on_dropped)
      : table_(table), on_dropped_(std::move(on_dropped)) {}

  // Replaces any record at the same address, since drivers reuse addresses at once.
  void add(const NewObject& object);

  // Gives back one implicit reference. Does nothing for 0.
  void release_implicitly(Index index);
  // Likewise, for a caller that holds the shard's lock. The lock may be released.
  void release_implicitly(Index index, ObjectTable::Shard& shard,
                          std::unique_lock<ShortLock>& lock);

 private:
  Index retain_implicitly(Handle handle);
  Index retain_all_implicitly(std::span<const Handle> handles, std::uint64_t owner);
  void finish_drop(const ObjectRecord& record);

  ObjectTable& table_;
  OnDropped on_dropped_;
};

}  // namespace clleak::layer
