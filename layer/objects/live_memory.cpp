#include "layer/objects/live_memory.hpp"

#include <bit>

#include "common/platform/fences.hpp"
#include "common/platform/inlining.hpp"

namespace clleak::layer {

void LiveMemory::save_peak(ledger::MemoryShare& share) const {
  if (share.peak_number == peak_number_) return;
  share.at_peak = share.now;
  share.unused_at_peak = {};
  order_stores();  // so that the share is right wherever SIGKILL finds it
  share.peak_number = peak_number_;
}

void LiveMemory::change(ledger::MemoryShare& share, std::uint64_t count, std::uint64_t bytes) {
  save_peak(share);
  counters::set(share.now.count, share.now.count + count);
  counters::set(share.now.bytes, share.now.bytes + bytes);
  bytes_ += bytes;
}

void LiveMemory::take_off(StackAndSize object) {
  change(ledger_.at<ledger::StackRecord>(object.stack).memory, -std::uint64_t{1}, -object.bytes);
}

void LiveMemory::take_off_parked() {
  for (std::uint64_t left = used_places_; left != 0; left &= left - 1) {
    std::atomic<std::uint64_t>& place = places_[std::countr_zero(left)].parked;
    if (const std::uint64_t parked = place.load() != 0 ? place.exchange(0) : 0)
      take_off(StackAndSize::unpacked(parked));
  }
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void LiveMemory::add_to_counts(ledger::MemoryShare& share,
                                                                std::uint64_t bytes,
                                                                std::uint64_t call_number) {
  {
    const BriefLockGuard lock(mutex_);
    if (bytes_ + bytes > peak_bytes_) take_off_parked();
    change(share, 1, bytes);
    if (bytes_ <= peak_bytes_) return;
    counters::set(peak_.bytes, peak_bytes_ = bytes_);
    counters::set(peak_.number, ++peak_number_);
    counters::set(peak_.call_number, call_number);
  }
  counters::set(peak_.time, ledger_.now());  // reading the clock may be a system call
}

// The newer object is the likelier to come again, so it gets the place.
CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void LiveMemory::remove_slowly(StackAndSize object) {
  const BriefLockGuard lock(mutex_);
  if (object.bytes > StackAndSize::largest) return take_off(object);
  Place& place = own_place();
  used_places_ |= std::uint64_t{1} << (&place - places_.data());
  const std::uint64_t older = place.parked.exchange(object.packed());
  if (older != 0 && older != never_used) take_off(StackAndSize::unpacked(older));
}

void LiveMemory::count_unused(ledger::MemoryShare& share, std::uint64_t bytes,
                              std::uint64_t peak_number) {
  const BriefLockGuard lock(mutex_);
  save_peak(share);
  if (share.peak_number == peak_number) share.unused_at_peak += {1, bytes};
}

ledger::Amount LiveMemory::amount_of(const ledger::MemoryShare& share) {
  const BriefLockGuard lock(mutex_);
  take_off_parked();
  return share.now;
}

std::uint64_t LiveMemory::bytes() {
  const BriefLockGuard lock(mutex_);
  take_off_parked();
  return bytes_;
}

}  // namespace clleak::layer
