#include "layer/objects/live_memory.hpp"

#include <algorithm>
#include <bit>

#include "common/platform/fences.hpp"
#include "common/platform/inlining.hpp"

namespace clleak::layer {

// Holds the lock, and gives the history whatever happens to the counts meanwhile as one change.
class LiveMemory::Change : ScopeGuard {
 public:
  // Reading the clock may be a system call, so it comes before the lock.
  explicit Change(LiveMemory& memory)
      : time(memory.ledger_.now()), memory_(memory), lock_(memory.mutex_) {
    if (memory_.history_.ends_stretch(time)) memory_.mutex_.stop_spinning();
    memory_.history_.begin_change(time);
  }

  ~Change() {
    const std::uint64_t held = memory_.held_bytes_.load(std::memory_order_relaxed);
    if (memory_.bytes_ + held > memory_.peak_.bytes_with_held) {
      memory_.take_off_parked();
      memory_.peak_.bytes_with_held =
          std::max(memory_.peak_.bytes_with_held, memory_.bytes_ + held);
    }
    memory_.history_.end_change(memory_.bytes_, held);
    memory_.noted_held_.store(held, std::memory_order_relaxed);
    memory_.changes_.store(memory_.changes_ + 1, std::memory_order_relaxed);
  }

  const ledger::Nanoseconds time;

 private:
  LiveMemory& memory_;
  std::lock_guard<ShortLock> lock_;
};

void LiveMemory::save_peak(ledger::MemoryShare& share) const {
  if (share.peak_number == peak_number_) return;
  share.at_peak = share.now;
  share.unused_at_peak = {};
  order_stores();  // so that the share is right wherever SIGKILL finds it
  share.peak_number = peak_number_;
}

void LiveMemory::count(Index stack, std::uint64_t objects, std::uint64_t bytes) {
  ledger::MemoryShare& share = ledger_.at<ledger::StackRecord>(stack).memory;
  save_peak(share);
  history_.save_high(stack, share);
  counters::set(share.now.count, share.now.count + objects);
  counters::set(share.now.bytes, share.now.bytes + bytes);
  bytes_ += bytes;
}

void LiveMemory::take_off(StackAndSize object) {
  count(object.stack, -std::uint64_t{1}, -object.bytes);
}

void LiveMemory::take_off_parked() {
  for (std::uint64_t left = used_places_; left != 0; left &= left - 1) {
    std::atomic<std::uint64_t>& place = places_[std::countr_zero(left)].parked;
    if (const std::uint64_t parked = place.load() != 0 ? place.exchange(0) : 0)
      take_off(StackAndSize::unpacked(parked));
  }
}

template <class Visit>
void LiveMemory::for_each_parked(Visit visit) {
  for (std::uint64_t left = used_places_; left != 0; left &= left - 1) {
    if (const std::uint64_t parked = places_[std::countr_zero(left)].parked.load())
      visit(StackAndSize::unpacked(parked));
  }
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void LiveMemory::add_to_counts(StackAndSize object,
                                                                std::uint64_t call_number) {
  const Change change(*this);
  if (bytes_ + object.bytes > peak_bytes_ || object.bytes >= large_bytes) take_off_parked();
  count(object.stack, 1, object.bytes);
  if (bytes_ <= peak_bytes_) return;
  counters::set(peak_.bytes, peak_bytes_ = bytes_);
  counters::set(peak_.number, ++peak_number_);
  counters::set(peak_.call_number, call_number);
  counters::set(peak_.time, change.time);
}

// The newer object is the likelier to come again, so it gets the place.
CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void LiveMemory::remove_slowly(StackAndSize object) {
  const Change change(*this);
  if (object.bytes >= large_bytes || changes_ < exact_changes) {
    take_off_parked();
    return take_off(object);
  }
  Place& place = own_place();
  used_places_ |= std::uint64_t{1} << (&place - places_.data());
  const std::uint64_t older = place.parked.exchange(object.packed());
  if (older != 0 && older != never_used) take_off(StackAndSize::unpacked(older));
}

CLLEAK_SIDE_PATH void LiveMemory::note_held_bytes() {
  const std::uint64_t held = held_bytes_;
  const std::uint64_t noted = noted_held_;
  const bool is_large = std::max(held, noted) - std::min(held, noted) >= large_bytes;
  if (is_large || held == 0 || changes_ < exact_changes) settle();
}

CLLEAK_SIDE_PATH void LiveMemory::settle() {
  const Change change(*this);
  take_off_parked();
}

void LiveMemory::count_unused(ledger::MemoryShare& share, std::uint64_t bytes,
                              std::uint64_t peak_number) {
  const BriefLockGuard lock(mutex_);
  save_peak(share);
  if (share.peak_number == peak_number) share.unused_at_peak += {1, bytes};
}

ledger::Amount LiveMemory::amount_of(Index stack) {
  const BriefLockGuard lock(mutex_);
  ledger::Amount amount = ledger_.at<ledger::StackRecord>(stack).memory.now;
  for_each_parked([&](StackAndSize parked) {
    if (parked.stack == stack) amount = amount.less({1, parked.bytes});
  });
  return amount;
}

std::uint64_t LiveMemory::bytes() {
  const BriefLockGuard lock(mutex_);
  std::uint64_t bytes = bytes_;
  for_each_parked([&](StackAndSize parked) { bytes -= std::min(bytes, parked.bytes); });
  return bytes;
}

}  // namespace clleak::layer
