#pragma once

#include <cstdint>

#include "common/platform/fences.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// Keeps ledger::MemoryPeak and each stack's ledger::MemoryShare, in constant time. All threads take
// one lock, since the shares would otherwise not add up to the peak.
class alignas(64) LiveMemory {
 public:
  explicit LiveMemory(LedgerWriter& ledger) : peak_(ledger.header().peak), ledger_(ledger) {}

  // Returns what the stack has with it.
  ledger::Amount add(ledger::MemoryShare& share, std::uint64_t bytes, std::uint64_t call_number) {
    mutex_.lock();
    save_peak(share);
    const ledger::Amount now = share.now += {1, bytes};
    bytes_ += bytes;
    if (bytes_ > peak_bytes_) {
      raise_peak_and_unlock(call_number);
    } else {
      mutex_.unlock_briefly_held();
    }
    return now;
  }

  void remove(ledger::MemoryShare& share, std::uint64_t bytes) {
    const BriefLockGuard lock(mutex_);
    save_peak(share);
    --share.now.count;
    share.now.bytes -= bytes;
    bytes_ -= bytes;
  }

  // An object that has just been removed was of no more use at the peak with that number.
  void count_unused(ledger::MemoryShare& share, std::uint64_t bytes, std::uint64_t peak_number) {
    const BriefLockGuard lock(mutex_);
    if (share.peak_number == peak_number) share.unused_at_peak += {1, bytes};
  }

  ledger::Amount amount_of(const ledger::MemoryShare& share) {
    const BriefLockGuard lock(mutex_);
    return share.now;
  }

  std::uint64_t bytes() {
    const BriefLockGuard lock(mutex_);
    return bytes_;
  }

 private:
  void save_peak(ledger::MemoryShare& share) const {
    if (share.peak_number == peak_number_) [[likely]]
      return;
    share.at_peak = share.now;
    share.unused_at_peak = {};
    order_stores();  // so that the share is right wherever SIGKILL finds it
    share.peak_number = peak_number_;
  }

  CLLEAK_SIDE_PATH void raise_peak_and_unlock(std::uint64_t call_number) {
    counters::set(peak_.bytes, peak_bytes_ = bytes_);
    counters::set(peak_.number, ++peak_number_);
    counters::set(peak_.call_number, call_number);
    mutex_.unlock_briefly_held();
    counters::set(peak_.time, ledger_.now());  // reading the clock may be a system call
  }

  ShortLock mutex_;
  std::uint64_t bytes_ = 0;
  std::uint64_t peak_bytes_ = 0;  // these two are copies, in the lock's cache line
  std::uint64_t peak_number_ = 0;
  ledger::MemoryPeak& peak_;
  LedgerWriter& ledger_;
};

}  // namespace clleak::layer
