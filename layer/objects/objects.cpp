#include "layer/objects/objects.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "layer/inlining.hpp"
#include "layer/objects/census.hpp"

namespace clleak::layer {
namespace {

using ledger::ObjectRecord;

bool is_grave(const ObjectRecord& record) { return !ledger::in_use(record.sequence); }

}  // namespace

// Its record, in use or not, which becomes the recent one. Null if it has none.
inline ObjectRecord* Objects::look_up(Shard& shard, std::uint64_t address) {
  if (shard.recent_address == address) [[likely]]
    return shard.recent_record;
  const Index index = slot_for(shard, address);
  if (index == 0) return nullptr;
  shard.recent = index;
  shard.recent_address = address;
  return shard.recent_record = &at(index);
}

// Calls `work` under the lock. An unknown handle gives the result type's default.
template <class Work>
auto Objects::with_record(Handle handle, Work work) {
  using Result = std::invoke_result_t<Work, ObjectRecord&, Index>;
  if (handle.address == nullptr) return Result{};
  Shard& shard = shard_of(address_of(handle));
  const std::lock_guard lock(shard.mutex);
  ObjectRecord* record = look_up(shard, address_of(handle));
  const bool known = record != nullptr && !is_grave(*record) && matches(record->type, handle.type);
  return known ? work(*record, shard.recent) : Result{};
}

// The link that points at the address's record, or the 0 that ends its chain.
Index& Objects::slot_for(Shard& shard, std::uint64_t address) const {
  Index* slot = &shard.buckets[bucket_of(address, shard.buckets.size())];
  while (*slot != 0 && at(*slot).handle != address) slot = &at(*slot).next;
  return *slot;
}

void Objects::remove_from_index(Shard& shard, Index index) {
  Index& slot = slot_for(shard, at(index).handle);
  if (slot != index) return;  // a link, or replaced by a newer object
  slot = at(index).next;
  --shard.size;
  shard.recent_address = 0;
  shard.recent_record = nullptr;
}

void Objects::add_to_index(Shard& shard, Index index) {
  const auto push = [this](std::vector<Index>& buckets, Index entry) {
    at(entry).next = std::exchange(buckets[bucket_of(at(entry).handle, buckets.size())], entry);
  };
  push(shard.buckets, index);
  if (++shard.size * 2 <= shard.buckets.size()) return;  // each step in a chain is a cache miss

  std::vector<Index> larger(shard.buckets.size() * 2);
  for (Index entry : shard.buckets) {
    while (entry != 0) push(larger, std::exchange(entry, at(entry).next));
  }
  shard.buckets = std::move(larger);
}

Index Objects::publish(Shard& shard, ObjectRecord content) {
  Index index = shard.free == 0 ? ledger_.append<ObjectRecord>() : 0;
  // With no room, a live object matters more than a dead one.
  if (index == 0 && shard.free == 0 && shard.graves.oldest() != 0)
    clear_grave(shard, shard.graves.oldest());
  if (index == 0 && shard.free != 0) index = std::exchange(shard.free, at(shard.free).next);
  if (index != 0) LedgerWriter::publish(at(index), content);
  return index;
}

// For a record that has just been withdrawn.
void Objects::bury(Shard& shard, Index index) {
  shard.graves.add(ledger_, index);
  const ObjectRecord& record = at(index);
  const bool tells_nothing = record.adopted != 0 || look_up(shard, record.handle) != &record;
  if (tells_nothing || shard.graves.is_over_full())
    clear_grave(shard, tells_nothing ? index : shard.graves.oldest());
}

void Objects::clear_grave(Shard& shard, Index index) {
  shard.graves.remove(ledger_, index);
  remove_from_index(shard, index);
  at(index).next = std::exchange(shard.free, index);
}

void Objects::set_references(ObjectRecord& record, std::uint32_t count) {
  const bool was_live = std::exchange(record.references, count) > 0;
  if (count == 0 && record.type != ObjectType::event) live_.forget(record.handle);
  if (was_live == (count > 0) || record.adopted != 0 || record.ignored != 0) return;
  auto& stack = ledger_.at<ledger::StackRecord>(record.stack);
  (was_live ? census::count_last_release : census::count_revival)(stack, record.bytes());
}

CLLEAK_HOT_PATH void Objects::add(const NewObject& object) {
  ObjectRecord content{};
  content.type = object.handle.type;
  content.adopted = object.adopted ? 1 : 0;
  content.ignored = object.ignored ? 1 : 0;
  content.references = 1;
  content.stack = object.stack;
  content.kernel_name = object.kernel_name;
  content.time = ledger_.recent_time();
  content.tick = object.tick;
  content.handle = address_of(object.handle);
  content.payload = object.payload;
  content.keeps_alive = {pin(object.parent), object.also_keeps.empty()
                                                 ? 0
                                                 : pin_all(object.also_keeps, content.handle)};

  Shard& shard = shard_of(content.handle);
  std::unique_lock lock(shard.mutex);
  Index stale = look_up(shard, content.handle) != nullptr ? shard.recent : 0;
  // Most drivers hand out the address that was freed last, so its record is used again where it
  // lies.
  const Index grave = stale != 0 && is_grave(at(stale)) ? std::exchange(stale, 0) : 0;
  if (stale != 0) {
    remove_from_index(shard, stale);
    set_references(at(stale), 0);
    ++at(stale).pins;
  }
  if (!object.adopted && !object.ignored) {
    census::count_creation(ledger_.at<ledger::StackRecord>(object.stack), content.type,
                           content.bytes());
  }
  if (grave != 0) {
    shard.graves.remove(ledger_, grave);
    content.next = at(grave).next;
    return LedgerWriter::publish(at(grave), content);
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

ObjectFacts Objects::learn_facts(const ObjectRecord& record) {
  // What it keeps alive is pinned, and these fields never change.
  const ObjectRecord* storage = &record;
  for (const ObjectRecord* child = nullptr; std::exchange(child, storage) != storage;) {
    for (const Index kept : child->keeps_alive) {
      if (ledger::is_memory_object(at(kept).type)) storage = &at(kept);
    }
  }
  const ObjectFacts facts{.address = record.handle,
                          .tick = record.tick,
                          .payload = record.payload,
                          .storage_address = storage->handle,
                          .storage_tick = storage->tick,
                          .stack = record.stack,
                          .kernel_name = record.kernel_name,
                          .type = record.type,
                          .storage_type = storage->type,
                          .usable = record.references > 0 || record.loan != ledger::Loan::none};
  // Events come and go too fast, and a user event's payload changes.
  if (record.references > 0 && record.type != ObjectType::event) live_.remember(facts);
  return facts;
}

CLLEAK_SIDE_PATH ObjectFacts Objects::look_up_facts(Handle handle) {
  return with_record(handle,
                     [this](const ObjectRecord& record, Index) { return learn_facts(record); });
}

std::uint64_t Objects::exchange_last_use(Identity storage, std::uint64_t ticket, int mappings) {
  return with_record(storage.handle, [&](ObjectRecord& record, Index) -> std::uint64_t {
    if (record.tick != storage.tick) return 0;
    if (mappings > 0) ++record.mappings;
    if (mappings < 0 && record.mappings > 0) --record.mappings;
    return std::exchange(record.last_use, ticket);
  });
}

void Objects::clear_payload(Handle handle) {
  with_record(handle, [](ObjectRecord& record, Index) { return record.payload = 0; });
}

std::optional<ObjectRecord> Objects::find_fault(Handle handle, bool to_release) {
  Shard& shard = shard_of(address_of(handle));
  const std::lock_guard lock(shard.mutex);
  const Index index = slot_for(shard, address_of(handle));
  const ObjectRecord& record = at(index);
  if (index == 0 || record.adopted != 0) return {};
  // A dead record of another type proves nothing: something unseen may have its address now.
  if (matches(record.type, handle.type) == (record.references > 0)) return {};
  const bool on_loan = record.loan == ledger::Loan::to_callback ||
                       (record.loan == ledger::Loan::by_query && !is_grave(record));
  if (record.references == 0 && on_loan && !to_release) return {};
  return record;
}

void Objects::lend(Handle handle, ledger::Loan loan) {
  Shard& shard = shard_of(address_of(handle));
  const std::lock_guard lock(shard.mutex);
  const Index index = slot_for(shard, address_of(handle));
  if (index == 0 || !matches(at(index).type, handle.type)) return;
  ObjectRecord& record = at(index);
  if (is_grave(record)) {
    clear_grave(shard, index);  // the driver knows better
  } else if (record.references == 0 || loan == ledger::Loan::to_callback) {
    record.loan = std::max(record.loan, loan);
  }
}

CLLEAK_SIDE_PATH bool Objects::looks_sound(Handle handle) {
  if (handle.address == nullptr) return false;
  Shard& shard = shard_of(address_of(handle));
  const std::lock_guard lock(shard.mutex);
  const ObjectRecord* record = look_up(shard, address_of(handle));
  if (record == nullptr) return true;
  if (record->references == 0 || !matches(record->type, handle.type)) return false;
  if (record->type != ObjectType::event) learn_facts(*record);
  return true;
}

CLLEAK_HOT_PATH Objects::Counted Objects::count(Handle handle, int change, const char* call,
                                                std::uintptr_t frame,
                                                const KnownStack& stack) noexcept {
  Shard& shard = shard_of(address_of(handle));
  const std::lock_guard lock(shard.mutex);
  ObjectRecord* record = look_up(shard, address_of(handle));
  if (record == nullptr || record->references == 0 || !matches(record->type, handle.type))
    return {};
  if (record->references + change == 0)
    return {false, start_release(*record, shard.recent, stack.stack)};
  record->references += change;
  record->retained = 1;
  std::uint64_t* tally =
      shard.tallies.count(ledger_, shard.recent, stack.stack, Tallies::calls_for(change));
  if (tally != nullptr && stack.slots != nullptr) {
    shard.repeats[change > 0 ? 0 : 1] = {record->handle,      call, frame, stack,
                                         &record->references, tally};
    shard.has_repeats.store(true, std::memory_order_relaxed);
  }
  return {true, 0};
}

void Objects::undo_count(Handle handle, int change, Index stack) {
  unpin(with_record(handle, [&](ObjectRecord& record, Index index) {
    if (change < 0 || record.references > 0) set_references(record, record.references - change);
    shard_of(record.handle).tallies.count(ledger_, index, stack, Tallies::calls_for(change), -1);
    ++record.pins;
    return index;
  }));
}

void Objects::set_name(const void* address, Index name) {
  Shard& shard = shard_of(address_of({address}));
  const std::lock_guard lock(shard.mutex);
  ObjectRecord* record = look_up(shard, address_of({address}));
  if (record != nullptr && !is_grave(*record)) record->name = name;
}

void Objects::ignore(const void* address) {
  Shard& shard = shard_of(address_of({address}));
  const std::lock_guard lock(shard.mutex);
  ObjectRecord* record = look_up(shard, address_of({address}));
  if (record == nullptr || record->references == 0 || record->adopted != 0 || record->ignored != 0)
    return;
  record->ignored = 1;
  counters::remove_object(ledger_.at<ledger::StackRecord>(record->stack).created, record->bytes());
}

std::vector<ObjectRecord> Objects::held_since(std::uint64_t tick) {
  std::vector<ObjectRecord> held;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    for (const Index first : shard.buckets) {
      for (Index index = first; index != 0; index = at(index).next) {
        if (at(index).is_held() && at(index).tick > tick) held.push_back(at(index));
      }
    }
  }
  std::ranges::sort(held, {}, &ObjectRecord::tick);
  return held;
}

// The count may be 0: a query on a child can lend the program a handle that it has released.
bool Objects::retain(Handle handle, Index stack) {
  const bool known = with_record(handle, [&](ObjectRecord& record, Index index) {
    Tallies& tallies = shard_of(record.handle).tallies;
    if (record.retained == 0 && record.references == 0)
      tallies.count(ledger_, index, record.last_release, &Tallies::Record::releases);
    tallies.count(ledger_, index, stack, &Tallies::Record::retains);
    set_references(record, record.references + 1);
    record.retained = 1;
    return true;
  });
  if (!known)
    lend(handle, ledger::Loan::by_query);  // so that the matching release is no second fault
  return known;
}

Index Objects::start_release(ObjectRecord& record, Index index, Index stack) {
  set_references(record, record.references - 1);
  record.last_release = stack;
  ++record.pins;
  return index;
}

Index Objects::begin_release(Handle handle, Index stack) {
  return with_record(handle, [&](ObjectRecord& record, Index index) {
    return record.references > 0 ? start_release(record, index, stack) : 0;
  });
}

void Objects::end_release(Index index, bool succeeded, Index stack) {
  if (index == 0) return;
  ObjectRecord& record = at(index);
  Shard& shard = shard_of(record.handle);
  std::unique_lock lock(shard.mutex);
  if (!succeeded) {
    set_references(record, record.references + 1);
  } else if (record.retained != 0) {
    shard.tallies.count(ledger_, index, stack, &Tallies::Record::releases);
  }
  unpin(index, shard, lock);
}

Index Objects::pin(Handle handle) {
  return with_record(handle, [](ObjectRecord& record, Index index) {
    ++record.pins;
    return index;
  });
}

// One pinned record that leads to all of `handles`, through links if there are several.
CLLEAK_SIDE_PATH Index Objects::pin_all(std::span<const Handle> handles, std::uint64_t owner) {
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
void Objects::unpin(Index index) {
  if (index == 0) return;
  Shard& shard = shard_of(at(index).handle);
  std::unique_lock lock(shard.mutex);
  unpin(index, shard, lock);
}

// NOLINTNEXTLINE(misc-no-recursion)
void Objects::unpin(Index index, Shard& shard, std::unique_lock<ShortLock>& lock) {
  ObjectRecord& record = at(index);
  if (--record.pins != 0 || record.references != 0) return;

  const ObjectRecord dropped = record;
  LedgerWriter::withdraw(record);
  if (record.tallies != 0) {
    shard.tallies.clear(ledger_, record);
    shard.repeats = {};
    shard.has_repeats.store(false, std::memory_order_relaxed);
  }
  bury(shard, index);
  lock.unlock();
  let_go_of(dropped);
}

// NOLINTNEXTLINE(misc-no-recursion)
CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void Objects::let_go_of(const ObjectRecord& record) {
  on_gone_(record);
  for (const Index kept : record.keeps_alive) unpin(kept);
}

}  // namespace clleak::layer
