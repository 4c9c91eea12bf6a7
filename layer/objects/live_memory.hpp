#pragma once

#include <cstdint>

#include "common/platform/inlining.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// Keeps ledger::MemoryPeak and each stack's ledger::MemoryShare, in constant time. All threads take
// one lock, since the shares would otherwise not add up to the peak.
class alignas(64) LiveMemory {
 public:
  explicit LiveMemory(LedgerWriter& ledger) : peak_(ledger.header().peak), ledger_(ledger) {}

  void add(ledger::MemoryShare& share, std::uint64_t bytes, std::uint64_t call_number) {
    mutex_.lock();
    save_peak(share);
    share.now += {1, bytes};
    bytes_ += bytes;
    if (bytes_ > peak_.bytes) return raise_peak_and_unlock(call_number);
    mutex_.unlock_briefly_held();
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
    if (share.peak_number == peak_.number) [[likely]]
      return;
    share.at_peak = share.now;
    share.unused_at_peak = {};
    order_stores();  // so that the share is right wherever SIGKILL finds it
    share.peak_number = peak_.number;
  }

  CLLEAK_SIDE_PATH void raise_peak_and_unlock(std::uint64_t call_number) {
    counters::set(peak_.bytes, bytes_);
    counters::set(peak_.number, peak_.number + 1);
    counters::set(peak_.call_number, call_number);
    mutex_.unlock_briefly_held();
    counters::set(peak_.time, ledger_.now());  // reading the clock may be a system call
  }

  ShortLock mutex_;
  std::uint64_t bytes_ = 0;
  ledger::MemoryPeak& peak_;
  LedgerWriter& ledger_;
};

}  // namespace clleak::layer
