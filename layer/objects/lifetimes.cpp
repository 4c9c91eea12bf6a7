#include "layer/objects/lifetimes.hpp"

#include "common/platform/inlining.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {

// It sets every field but `earlier_release`, and the table's own `sequence` and `next`.
void Lifetimes::fill(ObjectRecord& record, const NewObject& object,
                     std::array<Index, 2> parents) const {
  record.type = object.handle.type;
  record.retained = record.was_bound = 0;
  record.history_is_cut = record.is_leaving = record.awaits_cleaner = record.ends_promptly = 0;
  record.watched = ledger::Watch::none;
  record.creation_unseen = object.creation_unseen ? 1 : 0;
  record.ignored = object.ignored ? 1 : 0;
  record.borrowed = ledger::Borrowed::none;
  record.references = 1;
  record.implicit_references = 0;
  record.stack = object.stack;
  record.kernel_name = object.kernel_name;
  record.keeps_alive = parents;
  record.time = table_.ledger.recent_time();
  record.call_number = object.call_number;
  record.handle = address_of(object.handle);
  record.bytes = object.bytes;
  record.last_command = object.command;
  record.companion = object.companion;
  record.last_release = record.retain_history = record.name = 0;
}

void Lifetimes::add(const NewObject& object) {
  LedgerWriter& ledger = table_.ledger;
  const std::uint64_t address = address_of(object.handle);
  const std::array parents = {
      retain_implicitly(object.parent),
      object.also_keeps.empty() ? 0 : retain_all_implicitly(object.also_keeps, address)};
  auto& stack = ledger.at<ledger::StackRecord>(object.stack);
  // Threads that only read the record can all keep it in their caches.
  if (counters::get(stack.type) != object.handle.type)
    counters::set(stack.type, object.handle.type);
  const ledger::Amount memory =
      object.bytes != 0 ? memory_.add(object.stack, stack.memory, object.bytes, object.call_number)
                        : ledger::Amount{};
  if (!object.creation_unseen && !object.ignored)
    live_counts::count_creation(stack, object.handle.type, object.bytes, memory,
                                object.call_number);

  ObjectTable::Shard& shard = table_.shard_of(address);
  std::unique_lock lock(shard.mutex);
  ObjectRecord* old = shard.handles.find(ledger, address).record;
  if (old == nullptr || !is_dropped(*old))
    return add_record(NewObject(object), parents, std::move(lock));
  // This is the usual case, since most drivers hand out an address that was freed a moment ago.
  old->earlier_release = old->last_release;
  fill(*old, object, parents);
  LedgerWriter::publish(*old);
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void Lifetimes::add_record(const NewObject& object,
                                                            std::array<Index, 2> parents,
                                                            std::unique_lock<ShortLock> lock) {
  LedgerWriter& ledger = table_.ledger;
  ObjectTable::Shard& shard = table_.shard_of(address_of(object.handle));
  const auto [old, old_index] = shard.handles.find(ledger, address_of(object.handle));
  const Index earlier_release = old != nullptr ? old->last_release : 0;
  if (old != nullptr) {  // the driver has destroyed it, whatever the layer thought
    shard.handles.erase(ledger, old_index);
    table_.set_references(*old, 0);
    ++old->implicit_references;
  }
  const Index index = shard.handles.take_record(ledger, shard.mutex);
  if (index != 0) {
    table_.at(index).earlier_release = earlier_release;
    fill(table_.at(index), object, parents);
    LedgerWriter::publish(table_.at(index));
    shard.handles.insert(ledger, index, shard.mutex);
  }
  lock.unlock();

  if (old_index != 0) release_slowly(old_index);
  if (index != 0) return;
  ledger.count_loss(ledger::Loss::objects);
  ObjectRecord lost{};
  fill(lost, object, parents);
  table_.set_references(lost, 0);
  finish_drop(lost);
}

Handle Lifetimes::revive(const ObjectRecord& allocation, Handle context) {
  if (allocation.ignored == 0) {  // it must count as one object, which was never released
    auto& stack = table_.ledger.at<ledger::StackRecord>(allocation.stack);
    live_counts::undo_last_release(stack, allocation.bytes);
    counters::remove_object(stack.created, allocation.bytes);
  }
  const Handle handle = identity_of(allocation).handle;
  add({.handle = handle,
       .stack = allocation.stack,
       .call_number = allocation.call_number,
       .bytes = allocation.bytes,
       .command = allocation.last_command,
       .parent = context,
       .ignored = allocation.ignored != 0});
  table_.with_record(handle, [&](ObjectRecord& record, Index) { record.name = allocation.name; });
  return handle;
}

// A sub-buffer or an image may be all that keeps the memory of a released object alive.
CLLEAK_SIDE_PATH const ObjectRecord* Lifetimes::take_storage_along(const ObjectRecord& view) {
  for (ObjectRecord* parent = table_.viewed_by(view); parent != nullptr;
       parent = table_.viewed_by(*parent)) {
    {
      const BriefLockGuard lock(table_.shard_of(parent->handle).mutex);
      if (parent->references != 0 || parent->implicit_references != 1) return nullptr;
      parent->is_leaving = 1;
    }
    if (parent->bytes != 0) return parent;
  }
  return nullptr;
}

CLLEAK_RARE_PATH void Lifetimes::stay(ObjectRecord& memory) {
  for (ObjectRecord* object = &memory; object != nullptr; object = table_.viewed_by(*object)) {
    {
      const BriefLockGuard lock(table_.shard_of(object->handle).mutex);
      if (object->is_leaving == 0) return;
      object->is_leaving = 0;
    }
    if (object->bytes == 0) continue;
    memory_.add(object->stack, table_.ledger.at<ledger::StackRecord>(object->stack).memory,
                object->bytes, counters::get(table_.ledger.header().calls));
  }
}

Index Lifetimes::retain_implicitly(Handle handle) {
  ObjectTable::Shard& shard = table_.shard_of(address_of(handle));
  const BriefLockGuard lock(shard.mutex);
  const auto [record, index] = shard.handles.find_parent(table_.ledger, address_of(handle));
  if (record == nullptr || is_dropped(*record) || !matches(record->type, handle.type)) return 0;
  ++record->implicit_references;
  return index;
}

// A record has room for two parents, so several are joined in a chain of link records. Returns the
// head of the chain.
CLLEAK_SIDE_PATH Index Lifetimes::retain_all_implicitly(std::span<const Handle> handles,
                                                        std::uint64_t owner) {
  Index chain = 0;
  for (const Handle handle : handles) {
    const Index kept = retain_implicitly(handle);
    if (kept == 0 || chain == 0) {
      chain = kept != 0 ? kept : chain;
      continue;
    }
    ObjectRecord link{};
    link.type = ObjectType::link;
    link.implicit_references = 1;
    link.handle = owner;
    link.next = HandleIndex::unlisted;
    link.keeps_alive = {kept, chain};
    ObjectTable::Shard& shard = table_.shard_of(owner);
    std::unique_lock lock(shard.mutex);
    chain = shard.handles.take_record(table_.ledger, shard.mutex);
    if (chain != 0) LedgerWriter::publish(table_.at(chain), link);
    lock.unlock();
    if (chain == 0) finish_drop(link);
  }
  return chain;
}

// The program usually still references a parent, so only that case is inlined.
// NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as the chain of parents
void Lifetimes::release_implicitly(Index index) {
  if (index == 0) return;
  ObjectRecord& record = table_.at(index);
  {
    const BriefLockGuard lock(table_.shard_of(record.handle).mutex);
    if (record.references != 0) {
      --record.implicit_references;
      return;
    }
  }
  release_slowly(index);
}

// NOLINTNEXTLINE(misc-no-recursion)
CLLEAK_SIDE_PATH void Lifetimes::release_slowly(Index index) {
  ObjectRecord& record = table_.at(index);
  ObjectTable::Shard& shard = table_.shard_of(record.handle);
  ObjectRecord dropped;
  {
    const std::lock_guard lock(shard.mutex);
    if (!drop_reference({&record, index}, shard, dropped)) return;
  }
  finish_drop(dropped);
}

bool Lifetimes::drop_reference(HandleIndex::Entry entry, ObjectTable::Shard& shard,
                               ObjectRecord& dropped) {
  ObjectRecord& record = *entry.record;
  if (--record.implicit_references != 0 || record.references != 0) return false;
  LedgerWriter::withdraw(record);
  if (record.retain_history != 0) shard.retain_history.clear(table_.ledger, record);
  shard.handles.keep_dropped(table_.ledger, entry);
  dropped = record;
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion)
void Lifetimes::finish_drop(const ObjectRecord& object) {
  on_dropped_(object);
  release_parents(object);
}

// NOLINTNEXTLINE(misc-no-recursion)
void Lifetimes::release_parents(const ObjectRecord& object) {
  release_implicitly(object.keeps_alive[0]);
  if (object.keeps_alive[1] != 0) release_slowly(object.keeps_alive[1]);
}

}  // namespace clleak::layer
