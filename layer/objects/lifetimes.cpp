#include "layer/objects/lifetimes.hpp"

#include "common/platform/inlining.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {

CLLEAK_HOT_PATH void Lifetimes::add(const NewObject& object) {
  LedgerWriter& ledger = table_.ledger;
  ObjectRecord content{};
  content.type = object.handle.type;
  content.creation_unseen = object.creation_unseen ? 1 : 0;
  content.ignored = object.ignored ? 1 : 0;
  content.references = 1;
  content.stack = object.stack;
  content.kernel_name = object.kernel_name;
  content.time = ledger.recent_time();
  content.call_number = object.call_number;
  content.handle = address_of(object.handle);
  content.bytes = object.bytes;
  content.last_command = object.command;
  content.queue = object.queue;
  content.keeps_alive = {
      retain_implicitly(object.parent),
      object.also_keeps.empty() ? 0 : retain_all_implicitly(object.also_keeps, content.handle)};

  ObjectTable::Shard& shard = table_.shard_of(content.handle);
  std::unique_lock lock(shard.mutex);
  const auto [old, old_index] = shard.handles.find(ledger, content.handle);
  const bool old_is_in_use = old != nullptr && !is_dropped(*old);
  if (old_is_in_use) {  // the driver has destroyed it, whatever the layer thought
    shard.handles.erase(ledger, old_index);
    table_.set_references(*old, 0);
    ++old->implicit_references;
  }
  if (!object.creation_unseen && !object.ignored) {
    live_counts::count_creation(ledger.at<ledger::StackRecord>(object.stack), content.type,
                                content.bytes);
  }
  // This is the usual case, since most drivers hand out the address that was freed last.
  if (old != nullptr && !old_is_in_use)
    return shard.handles.reuse_dropped(ledger, old_index, content);

  const Index index = shard.handles.publish(ledger, content);
  if (index != 0) shard.handles.insert(ledger, index);
  lock.unlock();

  release_implicitly(old_index);
  if (index == 0) {
    ledger.count_loss(ledger::Loss::objects);
    table_.set_references(content, 0);
    finish_drop(content);
  }
}

Index Lifetimes::retain_implicitly(Handle handle) {
  return table_.with_record(handle, [](ObjectRecord& record, Index index) {
    ++record.implicit_references;
    return index;
  });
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
    link.keeps_alive = {kept, chain};
    ObjectTable::Shard& shard = table_.shard_of(owner);
    std::unique_lock lock(shard.mutex);
    chain = shard.handles.publish(table_.ledger, link);
    lock.unlock();
    if (chain == 0) finish_drop(link);
  }
  return chain;
}

// NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as the chain of parents
void Lifetimes::release_implicitly(Index index) {
  if (index == 0) return;
  ObjectTable::Shard& shard = table_.shard_of(table_.at(index).handle);
  std::unique_lock lock(shard.mutex);
  release_implicitly(index, shard, lock);
}

// NOLINTNEXTLINE(misc-no-recursion)
void Lifetimes::release_implicitly(Index index, ObjectTable::Shard& shard,
                                   std::unique_lock<ShortLock>& lock) {
  ObjectRecord& record = table_.at(index);
  if (--record.implicit_references != 0 || record.references != 0) return;

  const ObjectRecord dropped = record;
  LedgerWriter::withdraw(record);
  if (record.retain_history != 0) shard.retain_history.clear(table_.ledger, record);
  shard.handles.keep_dropped(table_.ledger, index);
  lock.unlock();
  finish_drop(dropped);
}

// NOLINTNEXTLINE(misc-no-recursion)
CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void Lifetimes::finish_drop(const ObjectRecord& record) {
  on_dropped_(record);
  for (const Index kept : record.keeps_alive) release_implicitly(kept);
}

}  // namespace clleak::layer
