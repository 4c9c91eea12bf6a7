#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/objects/handle.hpp"
#include "layer/objects/stack_and_size.hpp"

namespace clleak::layer {

// Keeps ledger::MemoryPeak and each stack's ledger::MemoryShare, in constant time. They have one
// lock, since the shares would otherwise not add up to the peak.
//
// A loop that makes and releases one object need not take it. Each thread *parks* the last object
// that it has released, which leaves that in the counts, and a new object like it takes its place.
// The counts are thus too high, but never above the peak. All that is parked is taken off them
// before the peak rises, and before they are read.
class alignas(64) LiveMemory {
 public:
  explicit LiveMemory(LedgerWriter& ledger) : peak_(ledger.header().peak), ledger_(ledger) {}

  // Returns what the stack has with it, or more.
  ledger::Amount add(Index stack, ledger::MemoryShare& share, std::uint64_t bytes,
                     std::uint64_t call_number) {
    std::uint64_t parked = StackAndSize{stack, bytes}.packed();
    if (bytes > StackAndSize::largest || !own_place().parked.compare_exchange_strong(parked, 0))
      add_to_counts(share, bytes, call_number);
    return {counters::get(share.now.count), counters::get(share.now.bytes)};
  }

  void remove(Index stack, std::uint64_t bytes) {
    std::uint64_t nothing = 0;
    if (bytes > StackAndSize::largest ||
        !own_place().parked.compare_exchange_strong(nothing, StackAndSize{stack, bytes}.packed()))
      remove_slowly({stack, bytes});
  }

  // An object that has just been removed was of no more use at the peak with that number.
  void count_unused(ledger::MemoryShare& share, std::uint64_t bytes, std::uint64_t peak_number);

  ledger::Amount amount_of(const ledger::MemoryShare& share);
  std::uint64_t bytes();

 private:
  static constexpr std::uint64_t never_used = UINT64_MAX;

  struct alignas(64) Place {
    std::atomic<std::uint64_t> parked = never_used;  // a StackAndSize, or 0
  };

  // Threads that share a place are only slower.
  Place& own_place() { return places_[place_of_address<6>(this_thread_id())]; }

  void add_to_counts(ledger::MemoryShare& share, std::uint64_t bytes, std::uint64_t call_number);
  void remove_slowly(StackAndSize object);
  // The caller holds the lock for these.
  void change(ledger::MemoryShare& share, std::uint64_t count, std::uint64_t bytes);
  void take_off(StackAndSize object);
  void take_off_parked();
  void save_peak(ledger::MemoryShare& share) const;

  ShortLock mutex_;
  std::uint64_t bytes_ = 0;
  std::uint64_t peak_bytes_ = 0;  // these two are copies, in the lock's cache line
  std::uint64_t peak_number_ = 0;
  std::uint64_t used_places_ = 0;  // a bit for each
  ledger::MemoryPeak& peak_;
  LedgerWriter& ledger_;
  std::array<Place, 64> places_;
};

}  // namespace clleak::layer
