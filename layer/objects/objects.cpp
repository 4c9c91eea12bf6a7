#include "layer/objects/objects.hpp"

#include <bit>
#include <utility>

#include "layer/objects/census.hpp"

namespace clleak::layer {
namespace {

using ledger::ObjectRecord;

std::uint64_t address_of(Handle handle) { return reinterpret_cast<std::uintptr_t>(handle.address); }

std::uint64_t hash(std::uint64_t address) { return address * 0x9e3779b97f4a7c15; }

std::size_t bucket_of(std::uint64_t address, std::size_t bucket_count) {
  return (hash(address) >> 32U) & (bucket_count - 1);
}

bool matches(ObjectType recorded, ObjectType expected) {
  return recorded == expected ||
         (ledger::is_memory_object(recorded) && ledger::is_memory_object(expected));
}

}  // namespace

Objects::Shard& Objects::shard_of(std::uint64_t address) { return shards_[hash(address) >> 58U]; }

// Calls `work` under the lock. An unknown handle gives the result type's default.
template <class Work>
auto Objects::with_record(Handle handle, Work work) {
  using Result = std::invoke_result_t<Work, ObjectRecord&, Index>;
  if (handle.address == nullptr) return Result{};
  Shard& shard = shard_of(address_of(handle));
  const std::lock_guard lock(shard.mutex);
  const Index index = slot_for(shard, address_of(handle));
  return index != 0 && matches(at(index).type, handle.type) ? work(at(index), index) : Result{};
}

// The link that points at the address's record, or the 0 that ends its chain.
Index& Objects::slot_for(Shard& shard, std::uint64_t address) {
  Index* slot = &shard.buckets[bucket_of(address, shard.buckets.size())];
  while (*slot != 0 && at(*slot).handle != address) slot = &at(*slot).next;
  return *slot;
}

void Objects::remove_from_index(Shard& shard, Index index) {
  Index& slot = slot_for(shard, at(index).handle);
  if (slot != index) return;  // a link, or replaced by a newer object
  slot = at(index).next;
  --shard.size;
}

void Objects::add_to_index(Shard& shard, Index index) {
  const auto push = [this](std::vector<Index>& buckets, Index entry) {
    at(entry).next = std::exchange(buckets[bucket_of(at(entry).handle, buckets.size())], entry);
  };
  push(shard.buckets, index);
  if (++shard.size <= shard.buckets.size()) return;

  std::vector<Index> larger(shard.buckets.size() * 2);
  for (Index entry : shard.buckets) {
    while (entry != 0) push(larger, std::exchange(entry, at(entry).next));
  }
  shard.buckets = std::move(larger);
}

Index Objects::publish(Shard& shard, ObjectRecord content) {
  const Index index = shard.free != 0 ? std::exchange(shard.free, at(shard.free).next)
                                      : ledger_.append<ObjectRecord>();
  if (index != 0) LedgerWriter::publish(at(index), content);
  return index;
}

void Objects::set_references(ObjectRecord& record, std::uint32_t count) {
  const bool was_live = std::exchange(record.references, count) > 0;
  if (was_live == (count > 0) || record.adopted != 0) return;
  auto& stack = ledger_.at<ledger::StackRecord>(record.stack);
  (was_live ? census::count_last_release : census::count_revival)(stack, record.bytes());
}

void Objects::add(const NewObject& object) {
  ObjectRecord content{};
  content.type = object.handle.type;
  content.adopted = object.adopted ? 1 : 0;
  content.references = 1;
  content.stack = object.stack;
  content.kernel_name = object.kernel_name;
  content.time = ledger_.time();
  content.tick = object.tick;
  content.handle = address_of(object.handle);
  content.payload = object.payload;
  content.keeps_alive = {pin(object.parent), pin_all(object.also_keeps, content.handle)};

  Shard& shard = shard_of(content.handle);
  std::unique_lock lock(shard.mutex);
  const Index stale = slot_for(shard, content.handle);
  if (stale != 0) {
    remove_from_index(shard, stale);
    set_references(at(stale), 0);
    ++at(stale).pins;
  }
  if (!object.adopted) {
    census::count_creation(ledger_.at<ledger::StackRecord>(object.stack), content.type,
                           content.bytes());
  }
  const Index index = publish(shard, content);
  if (index != 0) add_to_index(shard, index);
  lock.unlock();

  unpin(stale);
  if (index == 0) {
    ledger_.count_loss(ledger::Loss::objects);
    set_references(content, 0);
    let_go_of(content);
  }
}

std::optional<ObjectRecord> Objects::find(Handle handle) {
  return with_record(handle,
                     [](const ObjectRecord& record, Index) { return std::optional(record); });
}

std::optional<Identity> Objects::storage_of(Handle handle) {
  return with_record(handle, [this](const ObjectRecord& view, Index) {
    // What it keeps alive is pinned, and these fields never change.
    const ObjectRecord* storage = &view;
    for (const ObjectRecord* child = nullptr; std::exchange(child, storage) != storage;) {
      for (const Index kept : child->keeps_alive) {
        if (ledger::is_memory_object(at(kept).type)) storage = &at(kept);
      }
    }
    return std::optional(
        Identity{{std::bit_cast<const void*>(storage->handle), storage->type}, storage->tick});
  });
}

std::uint64_t Objects::exchange_last_use(Identity storage, std::uint64_t ticket, int mappings) {
  return with_record(storage.handle, [&](ObjectRecord& record, Index) -> std::uint64_t {
    if (record.tick != storage.tick) return 0;
    if (mappings > 0) ++record.mappings;
    if (mappings < 0 && record.mappings > 0) --record.mappings;
    return std::exchange(record.last_use, ticket);
  });
}

void Objects::mark_watched(Handle handle) {
  with_record(handle, [](ObjectRecord& record, Index) { return record.watched = 1; });
}

void Objects::clear_payload(Handle handle) {
  with_record(handle, [](ObjectRecord& record, Index) { return record.payload = 0; });
}

// The count may be 0: a query on a child can lend the program a handle that it has released.
bool Objects::retain(Handle handle) {
  return with_record(handle, [this](ObjectRecord& record, Index) {
    set_references(record, record.references + 1);
    record.retained = 1;
    return true;
  });
}

Index Objects::begin_release(Handle handle) {
  return with_record(handle, [this](ObjectRecord& record, Index index) -> Index {
    if (record.references == 0) return 0;
    set_references(record, record.references - 1);
    ++record.pins;
    return index;
  });
}

void Objects::end_release(Index index, bool succeeded) { unpin(index, succeeded ? 0 : 1); }

Index Objects::pin(Handle handle) {
  return with_record(handle, [](ObjectRecord& record, Index index) {
    ++record.pins;
    return index;
  });
}

// One pinned record that leads to all of `handles`, through links if there are several.
Index Objects::pin_all(std::span<const Handle> handles, std::uint64_t owner) {
  Index chain = 0;
  for (const Handle handle : handles) {
    const Index kept = pin(handle);
    if (kept == 0 || chain == 0) {
      chain = kept != 0 ? kept : chain;
      continue;
    }
    ObjectRecord link{};
    link.type = ObjectType::link;
    link.pins = 1;
    link.handle = owner;
    link.keeps_alive = {kept, chain};
    Shard& shard = shard_of(owner);
    std::unique_lock lock(shard.mutex);
    chain = publish(shard, link);
    lock.unlock();
    if (chain == 0) let_go_of(link);
  }
  return chain;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the chain of owners
void Objects::unpin(Index index, std::uint32_t references_back) {
  if (index == 0) return;
  ObjectRecord& record = at(index);
  Shard& shard = shard_of(record.handle);
  std::unique_lock lock(shard.mutex);
  set_references(record, record.references + references_back);
  if (--record.pins != 0 || record.references != 0) return;

  const ObjectRecord dropped = record;
  remove_from_index(shard, index);
  LedgerWriter::withdraw(record);
  record.next = std::exchange(shard.free, index);
  lock.unlock();
  let_go_of(dropped);
}

// NOLINTNEXTLINE(misc-no-recursion)
void Objects::let_go_of(const ObjectRecord& record) {
  on_gone_(record);
  for (const Index kept : record.keeps_alive) unpin(kept);
}

}  // namespace clleak::layer
