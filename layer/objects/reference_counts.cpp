#include "layer/objects/reference_counts.hpp"

#include "common/platform/inlining.hpp"

namespace clleak::layer {

CLLEAK_HOT_PATH ReferenceCounts::Counted ReferenceCounts::count(Handle handle, int change,
                                                                const char* call,
                                                                std::uintptr_t frame,
                                                                const KnownStack& stack) noexcept {
  const auto work = [&](ObjectTable::Shard& shard, ObjectRecord& record, Index index) -> Counted {
    if (record.references == 0 || !matches(record.type, handle.type)) return {};
    if (record.references + change == 0) return {false, start_release(record, index, stack.stack)};
    record.references += change;
    record.retained = 1;
    std::uint64_t* counter = shard.retain_history.count(table_.ledger, index, stack.stack, change);
    if (counter != nullptr && stack.words != nullptr) {
      shard.retain_history.expect_repeat(
          change, {record.handle, call, frame, stack, &record.references, counter});
    }
    return {true, 0};
  };
  return table_.with_any_record(handle.address, work);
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

Index ReferenceCounts::start_release(ObjectRecord& record, Index index, Index stack) {
  table_.set_references(record, record.references - 1);
  record.last_release = stack;
  ++record.implicit_references;
  return index;
}

Index ReferenceCounts::begin_release(Handle handle, Index stack) {
  return table_.with_record(handle, [&](ObjectRecord& record, Index index) {
    return record.references > 0 ? start_release(record, index, stack) : 0;
  });
}

void ReferenceCounts::end_release(Index index, bool succeeded, Index stack) {
  if (index == 0) return;
  ObjectRecord& record = table_.at(index);
  ObjectTable::Shard& shard = table_.shard_of(record.handle);
  std::unique_lock lock(shard.mutex);
  if (!succeeded) {
    table_.set_references(record, record.references + 1);
  } else if (record.retained != 0) {
    shard.retain_history.count(table_.ledger, index, stack, -1);
  }
  lifetimes_.release_implicitly(index, shard, lock);
}

}  // namespace clleak::layer
