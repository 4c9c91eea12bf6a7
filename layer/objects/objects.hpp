#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "layer/ledger/ledger_writer.hpp"
#include "layer/objects/graveyard.hpp"
#include "layer/objects/live_cache.hpp"
#include "layer/objects/tallies.hpp"
#include "layer/short_lock.hpp"
#include "layer/stacks/known_stack.hpp"

namespace clleak::layer {

struct NewObject {
  Handle handle{};  // with its exact type
  Index stack = 0;
  std::uint64_t tick = 0;
  Index kernel_name = 0;
  std::uint64_t payload = 0;
  Handle parent{};                       // kept alive by the new object
  std::span<const Handle> also_keeps{};  // likewise
  bool adopted = false;
  bool ignored = false;
};

// The program's own reference count for each object, and who keeps whom alive. A handle that it
// does not know is ignored: the object may come from an extension.
class Objects {
 public:
  using OnGone = std::function<void(const ledger::ObjectRecord&)>;

  // `on_gone` gets each record that has been dropped, with no lock held.
  Objects(LedgerWriter& ledger, OnGone on_gone) : ledger_(ledger), on_gone_(std::move(on_gone)) {}

  // Replaces any record at the same address, since drivers reuse addresses at once.
  void add(const NewObject& object);

  // A copy of its record.
  std::optional<ledger::ObjectRecord> find(Handle handle);
  void clear_payload(Handle handle);

  // All zero if it is unknown.
  __attribute__((always_inline)) ObjectFacts facts_of(Handle handle) {
    ObjectFacts facts;
    if (!live_.find(handle, facts)) facts = look_up_facts(handle);
    return facts;
  }
  // Returns the use before this one, or 0. `mappings` is 1 for a map and -1 for an unmap.
  std::uint64_t exchange_last_use(Identity storage, std::uint64_t ticket, int mappings = 0);

  // The record, in use or not, that makes it wrong to pass this handle: a live one of another type,
  // or a dead one. A release is wrong even if the handle is on loan.
  std::optional<ledger::ObjectRecord> find_fault(Handle handle, bool to_release);
  // The driver has given the program this handle, with no reference.
  void lend(Handle handle, ledger::Loan loan);

  // Whether it is sure that find_fault would find nothing.
  bool is_sound(Handle handle) {
    ObjectFacts facts;
    return (handle.type != ObjectType::event && live_.find(handle, facts)) || looks_sound(handle);
  }

  struct Counted {
    bool done = false;  // the object stays alive; undo the count if the driver refuses the call
    Index last = 0;     // or else, if it was the last release, what to pass to end_release
  };
  // Counts a call just like the object's last retain or release, as in a loop. Returns its stack,
  // or 0 if it is any other.
  __attribute__((always_inline)) Index count_again(Handle handle, int change, const char* call,
                                                   std::uintptr_t frame) noexcept {
    const auto address = address_of(handle);
    Shard& shard = shard_of(address);
    if (!shard.has_repeats.load(std::memory_order_relaxed)) return 0;
    const std::lock_guard lock(shard.mutex);
    const Repeat& last = shard.repeats[change > 0 ? 0 : 1];
    if (last.address != address || last.call != call || last.frame != frame ||
        *last.references < (change > 0 ? 1U : 2U) || !last.stack.matches())
      return 0;
    *last.references += change;
    ++*last.tally;
    return last.stack.stack;
  }
  // Counts a retain (+1) or a release (-1) of a live object, before the driver sees it.
  Counted count(Handle handle, int change, const char* call, std::uintptr_t frame,
                const KnownStack& stack) noexcept;
  void undo_count(Handle handle, int change, Index stack);

  // Between the two halves of a release, the record is sure to stay.
  [[nodiscard]] ledger::ObjectRecord& at(Index index) const {
    return ledger_.at<ledger::ObjectRecord>(index);
  }

  // These take a handle of any type.
  void set_name(const void* address, Index name);
  void ignore(const void* address);
  // Those that the program references and has not asked to ignore, oldest first.
  std::vector<ledger::ObjectRecord> held_since(std::uint64_t tick);

  // Returns whether the handle is known.
  bool retain(Handle handle, Index stack = 0);

  // A release is counted before the driver sees it, as another thread may get the same address
  // straight after. Pass a result other than 0 to end_release, which undoes a refused release.
  Index begin_release(Handle handle, Index stack = 0);
  void end_release(Index index, bool succeeded, Index stack = 0);

 private:
  struct Repeat {
    std::uint64_t address = 0;
    const char* call = nullptr;
    std::uintptr_t frame = 0;
    KnownStack stack;
    std::uint32_t* references = nullptr;
    std::uint64_t* tally = nullptr;
  };

  // Threads that work on different objects rarely meet on one lock.
  struct alignas(64) Shard {
    ShortLock mutex;
    std::atomic<bool> has_repeats = false;
    // The last one that was looked up, which saves a loop the walk through the index.
    Index recent = 0;
    std::uint64_t recent_address = 0;
    ledger::ObjectRecord* recent_record = nullptr;
    std::array<Repeat, 2> repeats;  // the last retain and release
    Tallies tallies;
    std::vector<Index> buckets = std::vector<Index>(16);
    std::size_t size = 0;
    Index free = 0;
    Graveyard graves;  // still in the index
  };

  static constexpr unsigned shard_bits = 6;
  static_assert(shard_bits <= LiveCache::index_bits);

  static std::size_t bucket_of(std::uint64_t address, std::size_t bucket_count) {
    return (hash_of_address(address) >> 32U) & (bucket_count - 1);
  }
  Shard& shard_of(std::uint64_t address) {
    return shards_[hash_of_address(address) >> (64 - shard_bits)];
  }
  template <class Work>
  auto with_record(Handle handle, Work work);
  ObjectFacts look_up_facts(Handle handle);
  bool looks_sound(Handle handle);

  // These need the shard's lock.
  ledger::ObjectRecord* look_up(Shard& shard, std::uint64_t address);
  Index& slot_for(Shard& shard, std::uint64_t address) const;
  void remove_from_index(Shard& shard, Index index);
  void add_to_index(Shard& shard, Index index);
  Index publish(Shard& shard, ledger::ObjectRecord content);
  void bury(Shard& shard, Index index);
  void clear_grave(Shard& shard, Index index);
  Index start_release(ledger::ObjectRecord& record, Index index, Index stack);
  ObjectFacts learn_facts(const ledger::ObjectRecord& record);

  void set_references(ledger::ObjectRecord& record, std::uint32_t count);

  Index pin(Handle handle);
  Index pin_all(std::span<const Handle> handles, std::uint64_t owner);
  void unpin(Index index);
  void unpin(Index index, Shard& shard, std::unique_lock<ShortLock>& lock);
  void let_go_of(const ledger::ObjectRecord& record);

  LedgerWriter& ledger_;
  OnGone on_gone_;
  std::array<Shard, 1U << shard_bits> shards_;
  LiveCache live_;
};

}  // namespace clleak::layer
