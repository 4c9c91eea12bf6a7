#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/objects/handle.hpp"
#include "layer/objects/memory_history.hpp"
#include "layer/objects/stack_and_size.hpp"

namespace clleak::layer {

// Keeps ledger::MemoryPeak, each stack's ledger::MemoryShare and their history. They have one lock,
// since the shares would otherwise not add up to the peak.
//
// A loop that makes and releases one small object need not take it, nor read the clock. Each thread
// *parks* the last such object that it has released, which leaves that in the counts, and a new
// object like it takes its place. The counts are thus a little too high, but never above the peak:
// all that is parked is taken off them before the peak rises.
class alignas(64) LiveMemory {
 public:
  // The history has the time of every change of at least this size.
  static constexpr std::uint64_t large_bytes = 64 << 10;
  // Nothing is parked before so many changes, so a short program's history is exact at any size.
  static constexpr std::uint64_t exact_changes = 256;

  // `held_bytes` is the released memory that commands may still need.
  LiveMemory(LedgerWriter& ledger, const std::atomic<std::uint64_t>& held_bytes)
      : peak_(ledger.header().peak), ledger_(ledger), held_bytes_(held_bytes) {}

  // Returns what the stack has with it, or more.
  ledger::Amount add(Index stack, ledger::MemoryShare& share, std::uint64_t bytes,
                     std::uint64_t call_number) {
    std::uint64_t parked = StackAndSize{stack, bytes}.packed();
    if (bytes >= large_bytes || !own_place().parked.compare_exchange_strong(parked, 0))
      add_to_counts({stack, bytes}, call_number);
    return {counters::get(share.now.count), counters::get(share.now.bytes)};
  }

  void remove(Index stack, std::uint64_t bytes) {
    std::uint64_t nothing = 0;
    if (bytes >= large_bytes ||
        !own_place().parked.compare_exchange_strong(nothing, StackAndSize{stack, bytes}.packed()))
      remove_slowly({stack, bytes});
  }

  // Call it when `held_bytes` may have changed.
  void follow_held_bytes() {
    if (held_bytes_.load(std::memory_order_relaxed) != noted_held_.load(std::memory_order_relaxed))
      note_held_bytes();
  }

  // An object that has just been removed was of no more use at the peak with that number.
  void count_unused(ledger::MemoryShare& share, std::uint64_t bytes, std::uint64_t peak_number);

  // Takes off what is parked.
  void settle();
  // These leave it out.
  ledger::Amount amount_of(Index stack);
  std::uint64_t bytes();

 private:
  class Change;

  static constexpr std::uint64_t never_used = UINT64_MAX;

  struct alignas(64) Place {
    std::atomic<std::uint64_t> parked = never_used;  // a StackAndSize, or 0
  };

  // Threads that share a place are only slower.
  Place& own_place() { return places_[place_of_address<6>(this_thread_id())]; }

  void add_to_counts(StackAndSize object, std::uint64_t call_number);
  void remove_slowly(StackAndSize object);
  void note_held_bytes();
  // The caller holds the lock for these.
  void count(Index stack, std::uint64_t objects, std::uint64_t bytes);
  void take_off(StackAndSize object);
  void take_off_parked();
  template <class Visit>
  void for_each_parked(Visit visit);
  void save_peak(ledger::MemoryShare& share) const;

  std::array<Place, 64> places_;
  ShortLock mutex_;
  std::uint64_t bytes_ = 0;
  std::uint64_t peak_bytes_ = 0;  // these two are copies, in the lock's cache line
  std::uint64_t peak_number_ = 0;
  std::uint64_t used_places_ = 0;  // a bit for each
  std::atomic<std::uint64_t> changes_ = 0;
  std::atomic<std::uint64_t> noted_held_ = 0;  // what the history has for `held_bytes_`
  ledger::MemoryPeak& peak_;
  LedgerWriter& ledger_;
  const std::atomic<std::uint64_t>& held_bytes_;
  MemoryHistory history_{ledger_};
};

}  // namespace clleak::layer
