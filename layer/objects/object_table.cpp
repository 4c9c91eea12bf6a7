#include "layer/objects/object_table.hpp"

#include <algorithm>
#include <utility>

#include "common/platform/inlining.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {

std::optional<ObjectRecord> ObjectTable::find(Handle handle) {
  return with_record(handle,
                     [](const ObjectRecord& record, Index) { return std::optional(record); });
}

// The parents need no lock: the object keeps them alive.
ObjectRecord* ObjectTable::viewed_by(const ObjectRecord& memory) const {
  if (memory.bytes != 0) return nullptr;
  ObjectRecord* viewed = nullptr;
  for (const Index kept : memory.keeps_alive) {
    const ObjectType type = at(kept).type;
    if (ledger::is_memory_object(type) || ledger::is_allocation(type)) viewed = &at(kept);
  }
  return viewed;
}

Storage ObjectTable::storage_of(ObjectRecord& memory) const {
  ObjectRecord* storage = &memory;
  while (ObjectRecord* viewed = viewed_by(*storage)) storage = viewed;
  return {storage, storage->handle, storage->call_number, ledger::is_allocation(storage->type)};
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH ObjectRecord* ObjectTable::look_up(Handle handle,
                                                                    bool only_usable) {
  return with_record(handle, [&](ObjectRecord& record, Index) {
    if (record.references > 0 && record.type != ObjectType::event) cache_.remember(record);
    const bool is_usable = record.references > 0 || record.borrowed != ledger::Borrowed::none;
    return is_usable || !only_usable ? &record : nullptr;
  });
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH bool ObjectTable::look_up_validity(Handle handle) {
  const auto is_suspicious = [&](Shard&, ObjectRecord& record, Index) {
    if (record.references == 0 || !matches(record.type, handle.type)) return true;
    if (record.type != ObjectType::event) cache_.remember(record);
    return false;
  };
  return handle.address != nullptr && !with_any_record(handle.address, is_suspicious);
}

std::optional<ObjectRecord> ObjectTable::find_fault(Handle handle, bool to_release) {
  const auto fault = [&](Shard&, const ObjectRecord& record, Index) -> std::optional<ObjectRecord> {
    if (record.creation_unseen != 0) return {};
    // A live record of the right type is fine. A dead one of another type proves nothing, since an
    // object that the layer has not seen may have its address now.
    if (matches(record.type, handle.type) == (record.references > 0)) return {};
    const bool is_borrowed =
        record.borrowed == ledger::Borrowed::in_callback ||
        (record.borrowed == ledger::Borrowed::from_query && !is_dropped(record));
    if (record.references == 0 && is_borrowed && !to_release) return {};
    return record;
  };
  return with_any_record(handle.address, fault);
}

void ObjectTable::mark_borrowed(Handle handle, ledger::Borrowed how) {
  if (how == ledger::Borrowed::from_query && cache_.has(handle)) return;
  with_any_record(handle.address, [&](Shard& shard, ObjectRecord& record, Index index) {
    if (!matches(record.type, handle.type)) return;
    if (is_dropped(record)) {
      // The driver has just handed it out, so it is not dead after all.
      shard.handles.forget_dropped(ledger, index);
    } else if (record.references == 0 || how == ledger::Borrowed::in_callback) {
      record.borrowed = std::max(record.borrowed, how);
    }
  });
}

void ObjectTable::forget_if_dead(const void* handle) {
  with_any_record(handle, [&](Shard& shard, const ObjectRecord& record, Index index) {
    if (is_dropped(record)) return shard.handles.forget_dropped(ledger, index);
    if (record.references == 0) shard.handles.erase(ledger, index);
  });
}

void ObjectTable::set_references(ObjectRecord& record, std::uint32_t count) {
  const bool was_live = std::exchange(record.references, count) > 0;
  if (count == 0 && record.type != ObjectType::event) cache_.forget(record);
  if (count == 0 && record.was_bound != 0) ++argument_epoch_;
  if (was_live == (count > 0) || record.creation_unseen != 0 || record.ignored != 0) return;
  auto& stack = ledger.at<ledger::StackRecord>(record.stack);
  if (was_live) {
    live_counts::count_last_release(stack, record.bytes);
  } else {
    live_counts::undo_last_release(stack, record.bytes);
  }
}

}  // namespace clleak::layer
