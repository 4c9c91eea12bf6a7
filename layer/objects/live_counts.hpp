// Each stack's count of the objects that it has created.
#pragma once

#include <cstdint>

#include "layer/ledger/counters.hpp"

namespace clleak::layer::live_counts {

inline ledger::Amount live(ledger::StackRecord& stack) {
  const ledger::Amount created = counters::get(stack.created);  // first, so that a race gives less
  return created.less(counters::get(stack.released));
}

inline ledger::Amount undestroyed(ledger::StackRecord& stack) {
  const ledger::Amount idle = counters::get(stack.idle);
  return idle.less(counters::get(stack.destroyed));
}

inline void count_creation(ledger::StackRecord& stack, ledger::ObjectType type,
                           std::uint64_t bytes) {
  counters::set(stack.type, type);
  counters::add_object(stack.created, bytes);
  const ledger::Amount now = live(stack);
  counters::raise(stack.peak.count, now.count);
  if (bytes == 0) return;
  counters::raise(stack.peak.bytes, now.bytes);
  const std::uint64_t size_bit = std::uint64_t{1} << (bytes * 0x9e3779b97f4a7c15 >> 58U);
  counters::set(stack.sizes, counters::get(stack.sizes) | size_bit);
}

inline void count_last_release(ledger::StackRecord& stack, std::uint64_t bytes) {
  counters::add_object(stack.released, bytes);
  counters::lower(stack.minimum, live(stack).count);
}

inline void undo_last_release(ledger::StackRecord& stack, std::uint64_t bytes) {
  counters::remove_object(stack.released, bytes);
}

}  // namespace clleak::layer::live_counts
