#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "common/platform/short_lock.hpp"
#include "layer/objects/handle_cache.hpp"
#include "layer/objects/handle_index.hpp"
#include "layer/objects/retain_history.hpp"

namespace clleak::layer {

using ledger::CommandId;

// Finds the record of a handle. An unknown handle is no error: the object may come from an
// extension that the layer does not follow.
class ObjectTable {  // NOLINT(clang-analyzer-optin.performance.Padding): it parts cache lines
 public:
  // Objects are spread over shards by address, so threads rarely meet on one lock. A record is
  // changed only under the lock of its shard.
  struct alignas(256) Shard {
    ShortLock mutex;
    RetainHistory retain_history{mutex};
    HandleIndex handles;
  };

  static_assert(sizeof(Shard) == 256, "a power of two makes a shard quick to find");

  explicit ObjectTable(LedgerWriter& writer) : ledger(writer) {}

  Shard& shard_of(std::uint64_t address) { return shards_[place_of_address<shard_bits>(address)]; }
  [[nodiscard]] ObjectRecord& at(Index index) const { return ledger.at<ObjectRecord>(index); }

  // Calls `work` under the lock with the shard and whatever record the address has, of any type and
  // even if it has been dropped. With no record, the result is the default of its type.
  template <class Work>
  auto with_any_record(const void* handle, Work work) {
    using Result = std::invoke_result_t<Work, Shard&, ObjectRecord&, Index>;
    if (handle == nullptr) return Result();
    Shard& shard = shard_of(address_of({handle}));
    const std::lock_guard lock(shard.mutex);
    const auto [record, index] = shard.handles.find(ledger, address_of({handle}));
    return record != nullptr ? work(shard, *record, index) : Result();
  }

  // Likewise, but only for a record that is in use and has the handle's type.
  template <class Work>
  auto with_record(Handle handle, Work work) {
    return with_any_record(handle.address, [&](Shard&, ObjectRecord& record, Index index) {
      using Result = std::invoke_result_t<Work, ObjectRecord&, Index>;
      return !is_dropped(record) && matches(record.type, handle.type) ? work(record, index)
                                                                      : Result();
    });
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (Shard& shard : shards_) {
      const LongLockGuard lock(shard.mutex);
      shard.handles.for_each(ledger, visit);
    }
  }

  // A copy of its record.
  std::optional<ObjectRecord> find(Handle handle);
  // Likewise, unless a later object has its address.
  std::optional<ObjectRecord> find_same(const Identity& object) {
    const std::optional<ObjectRecord> record = find(object.handle);
    return record && record->call_number == object.call_number ? record : std::nullopt;
  }

  // Its record, if that is in use, and else null. There is no lock, so read only the fields that
  // never change: the handle, type, call number, size, stack, kernel name, companion and parents.
  CLLEAK_ALWAYS_INLINE ObjectRecord* record_of(Handle handle) {
    ObjectRecord* record = cache_.find(handle);
    return record != nullptr ? record : look_up(handle, false);
  }
  // Likewise, but only if the program references the object or has borrowed it.
  CLLEAK_ALWAYS_INLINE ObjectRecord* usable_record_of(Handle handle) {
    ObjectRecord* record = cache_.find(handle);
    return record != nullptr ? record : look_up(handle, true);
  }
  // Likewise, and only if it is still that very object.
  ObjectRecord* still_usable(const Identity& object) {
    ObjectRecord* record = usable_record_of(object.handle);
    return record != nullptr && record->call_number == object.call_number ? record : nullptr;
  }
  // What it is a sub-buffer or a view of, or the allocation that it lies in. Null if there is none.
  [[nodiscard]] ObjectRecord* viewed_by(const ObjectRecord& memory) const;
  // The end of that chain, which may be the object itself.
  [[nodiscard]] Storage storage_of(ObjectRecord& memory) const;
  CommandId last_command_of(Handle handle) {
    return with_record(handle,
                       [](const ObjectRecord& record, Index) { return record.last_command; });
  }

  // Call it before the object becomes a kernel's argument.
  void mark_bound(ObjectRecord& record) {
    const BriefLockGuard lock(shard_of(record.handle).mutex);
    record.was_bound = 1;
  }
  // It rises whenever such an object loses its last reference. Until then, arguments that were
  // found alive still are.
  [[nodiscard]] std::uint64_t argument_epoch() const {
    return argument_epoch_.load(std::memory_order_acquire);
  }

  // It has objects that the program references and has used, apart from events. Those come and go
  // too fast to be worth an entry.
  [[nodiscard]] const HandleCache& cache() const { return cache_; }

  // The driver has accepted the handle as a device.
  void note_device(Handle device) {
    if (device.address != nullptr && !find(device)) cache_.remember_root_device(device);
  }

  // True if the handle is unknown, or the program references it and it has the right type. If not,
  // find_fault has the last word.
  bool is_plainly_valid(Handle handle) { return cache_.has(handle) || look_up_validity(handle); }

  // The record, dropped or not, that makes it wrong to pass this handle: a live one of another
  // type, or a dead one. A borrowed handle may be used, but not released.
  std::optional<ObjectRecord> find_fault(Handle handle, bool to_release);
  // The driver has given the program this handle without a reference.
  void mark_borrowed(Handle handle, ledger::Borrowed how);

  // A function that the layer does not know has returned this value. If it is a dead handle, a new
  // object may have that address now.
  void forget_if_dead(const void* handle);

  // Changes the program's count, the cache and the live count. The caller holds the lock.
  void set_references(ObjectRecord& record, std::uint32_t count);

 private:
  static constexpr unsigned shard_bits = 6;
  // So that the lock of one shard covers each entry of the cache.
  static_assert(shard_bits <= HandleCache::index_bits);

  ObjectRecord* look_up(Handle handle, bool only_usable);
  bool look_up_validity(Handle handle);

  std::array<Shard, 1U << shard_bits> shards_;  // first, so that finding one takes no offset
  HandleCache cache_;
  std::atomic<std::uint64_t> argument_epoch_ = 1;

 public:
  LedgerWriter& ledger;
};

}  // namespace clleak::layer
