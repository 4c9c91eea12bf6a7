#include "layer/objects/reference_counts.hpp"

#include "common/platform/inlining.hpp"

namespace clleak::layer {

ReferenceCounts::Counted ReferenceCounts::count(Handle handle, int change, std::uintptr_t frame,
                                                const KnownStack& stack) {
  const auto work = [&](ObjectTable::Shard& shard, ObjectRecord& record, Index index) -> Counted {
    if (record.references == 0 || !matches(record.type, handle.type)) return {};
    if (record.references + change != 0) {
      count_and_keep(shard, {&record, index}, change, frame, stack);
      return {true, {}};
    }
    table_.set_references(record, 0);
    record.last_release = stack.stack;
    const bool is_leaving = ++record.implicit_references == 1 && handle.type == ObjectType::buffer;
    if (is_leaving) record.is_leaving = 1;
    return {false, {&record, index}, static_cast<bool>(record.last_command), is_leaving};
  };
  return table_.with_any_record(handle.address, work);
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void ReferenceCounts::count_and_keep(ObjectTable::Shard& shard,
                                                                      HandleIndex::Entry entry,
                                                                      int change,
                                                                      std::uintptr_t frame,
                                                                      KnownStack stack) {
  ObjectRecord& record = *entry.record;
  record.references += change;
  record.retained = 1;
  std::uint64_t* counter =
      shard.retain_history.count(table_.ledger, entry.index, stack.stack, change);
  if (counter != nullptr && stack.words != nullptr)
    shard.retain_history.expect_repeat(record.handle, change,
                                       {frame, stack, &record.references, counter});
}

void ReferenceCounts::undo_count(Handle handle, int change, Index stack) {
  // Undoing a retain may leave the object with no reference, and only this call drops a record.
  lifetimes_.release_implicitly(table_.with_record(handle, [&](ObjectRecord& record, Index index) {
    if (change < 0 || record.references > 0)
      table_.set_references(record, record.references - change);
    table_.shard_of(record.handle).retain_history.count(table_.ledger, index, stack, change, -1);
    ++record.implicit_references;
    return index;
  }));
}

bool ReferenceCounts::retain(Handle handle, Index stack) {
  const bool known = table_.with_record(handle, [&](ObjectRecord& record, Index index) {
    RetainHistory& history = table_.shard_of(record.handle).retain_history;
    // An object has no history until its first retain, so an earlier release is added now.
    if (record.retained == 0 && record.references == 0)
      history.count(table_.ledger, index, record.last_release, -1);
    history.count(table_.ledger, index, stack, +1);
    table_.set_references(record, record.references + 1);
    record.retained = 1;
    return true;
  });
  // The retain of a dead handle has been reported. Its release must not be a second fault.
  if (!known) table_.mark_borrowed(handle, ledger::Borrowed::from_query);
  return known;
}

void ReferenceCounts::release(Handle handle) {
  const Counted counted = count(handle, -1, 0, {});
  const HandleIndex::Entry last = counted.last_release;
  if (counted.is_leaving) lifetimes_.begin_to_leave(*last.record);
  ObjectRecord dropped;
  if (last.record != nullptr && end_release(last, true, 0, dropped))
    lifetimes_.finish_drop(dropped);
}

CLLEAK_RARE_PATH void ReferenceCounts::restore_reference(ObjectRecord& record) {
  table_.set_references(record, record.references + 1);
}

bool ReferenceCounts::end_release(HandleIndex::Entry entry, bool succeeded, Index stack,
                                  ObjectRecord& dropped) {
  ObjectRecord& record = *entry.record;
  ObjectTable::Shard& shard = table_.shard_of(record.handle);
  const std::lock_guard lock(shard.mutex);
  if (!succeeded) {
    restore_reference(record);
  } else if (record.retained != 0) {
    shard.retain_history.count(table_.ledger, entry.index, stack, -1);
  }
  return lifetimes_.drop_reference(entry, shard, dropped);
}

}  // namespace clleak::layer
