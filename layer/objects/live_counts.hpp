// Each stack's count of the objects that it has created.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/platform/fences.hpp"
#include "common/platform/threads.hpp"
#include "layer/ledger/counters.hpp"

namespace clleak::layer::live_counts {

// One of a stack's totals, in its two parts.
struct Total {
  ledger::Amount& by_others;
  ledger::Amount& by_owner;

  [[nodiscard]] std::uint64_t count() const {
    return counters::get(by_others.count) + counters::get(by_owner.count);
  }
  [[nodiscard]] std::uint64_t bytes() const {
    return counters::get(by_others.bytes) + counters::get(by_owner.bytes);
  }
  [[nodiscard]] ledger::Amount amount() const { return {count(), bytes()}; }

  void add_object(bool is_owner, std::uint64_t size) const {
    if (!is_owner) return counters::add_object(by_others, size);
    add_as_sole_writer(by_owner.count, 1);
    add_as_sole_writer(by_owner.bytes, size);
  }
};

inline Total created(ledger::StackRecord& stack) { return {stack.created, stack.by_owner.created}; }
inline Total released(ledger::StackRecord& stack) {
  return {stack.released, stack.by_owner.released};
}
inline Total idle(ledger::StackRecord& stack) { return {stack.idle, stack.by_owner.idle}; }
inline Total destroyed(ledger::StackRecord& stack) {
  return {stack.destroyed, stack.by_owner.destroyed};
}

inline bool is_owner(ledger::StackRecord& stack) {
  return counters::get(stack.owner) == this_thread_id();
}

inline ledger::Amount live(ledger::StackRecord& stack) {
  const ledger::Amount made = created(stack).amount();  // first, so that a race gives less
  return made.less(released(stack).amount());
}

// A released context that something keeps alive costs the driver as much as a live one.
inline std::uint64_t live_or_kept(ledger::StackRecord& stack) {
  return std::max(live(stack).count, counters::get(stack.contexts));
}

inline ledger::Amount undestroyed(ledger::StackRecord& stack) {
  const ledger::Amount unneeded = idle(stack).amount();
  return unneeded.less(destroyed(stack).amount());
}

// Other threads may have released objects that were created after `made` was read, so the
// difference is signed. Returns whether the peak has risen.
inline bool raise_peak(std::uint64_t& peak, std::uint64_t made, std::uint64_t gone) {
  const auto now = static_cast<std::int64_t>(made - gone);
  if (now <= static_cast<std::int64_t>(counters::get(peak))) return false;
  counters::set(peak, static_cast<std::uint64_t>(now));
  return true;
}

// `memory` is the stack's MemoryShare::now with this object, if that has a size. No more than that
// can be live, so it usually shows at once that the stack has no new peak.
inline void count_creation(ledger::StackRecord& stack, ledger::ObjectType type, std::uint64_t bytes,
                           ledger::Amount memory, std::uint64_t call_number) {
  bool owns = is_owner(stack);
  if (!owns && counters::get(stack.owner) == 0) {
    std::uint64_t nobody = 0;
    owns = std::atomic_ref(stack.owner).compare_exchange_strong(nobody, this_thread_id());
  }
  if (type == ledger::ObjectType::context)
    raise_peak(stack.peak.count, counters::add(stack.contexts), 0);
  created(stack).add_object(owns, bytes);
  if (bytes == 0 || memory.count > counters::get(stack.peak.count)) {
    const std::uint64_t count = created(stack).count();
    raise_peak(stack.peak.count, count, released(stack).count());
  }
  if (bytes == 0) return;
  if (memory.bytes > counters::get(stack.peak.bytes)) {
    const std::uint64_t all_bytes = created(stack).bytes();
    if (raise_peak(stack.peak.bytes, all_bytes, released(stack).bytes()))
      counters::set(stack.peak_call, call_number);
  }
  if (bytes == counters::get(stack.last_size)) return;
  counters::set(stack.last_size, bytes);
  raise_peak(stack.largest_size, bytes, 0);
  const std::uint64_t size_bit = std::uint64_t{1} << (bytes * 0x9e3779b97f4a7c15 >> 58U);
  counters::set(stack.sizes, counters::get(stack.sizes) | size_bit);
}

inline void count_last_release(ledger::StackRecord& stack, std::uint64_t bytes) {
  released(stack).add_object(is_owner(stack), bytes);
  if (counters::get(stack.minimum) == 0) return;
  const std::uint64_t count = created(stack).count();
  counters::lower(stack.minimum, count - std::min(count, released(stack).count()));
}

inline void undo_last_release(ledger::StackRecord& stack, std::uint64_t bytes) {
  counters::remove_object(stack.released, bytes);
}

// Call it when an object that was counted is dropped, or is ignored from now on.
inline void forget(ledger::StackRecord& stack, ledger::ObjectType type) {
  if (type == ledger::ObjectType::context) counters::add(stack.contexts, -std::uint64_t{1});
}

inline void count_idle(ledger::StackRecord& stack, std::uint64_t bytes) {
  idle(stack).add_object(is_owner(stack), bytes);
}

inline void count_destruction(ledger::StackRecord& stack, std::uint64_t bytes) {
  destroyed(stack).add_object(is_owner(stack), bytes);
}

}  // namespace clleak::layer::live_counts
