#include "layer/objects/failures.hpp"

#include <algorithm>
#include <utility>

#include "common/ledger/failure_words.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {

using ledger::FailureRecord;

bool Failures::count_again(const FailureRecord& failure) {
  const std::lock_guard lock(mutex_);
  return count_known(failure);
}

bool Failures::count_known(const FailureRecord& failure) {
  FailureRecord* record = records_.find(failure);
  if (record == nullptr) return false;
  ++record->times;
  record->last_call = counters::get(ledger_.header().calls);
  return true;
}

std::uint64_t Failures::largest_granted() const {
  std::uint64_t largest = 0;
  for (Index index = 0; index < ledger_.size<ledger::StackRecord>(); ++index)
    largest = std::max(largest, counters::get(ledger_.at<ledger::StackRecord>(index).largest_size));
  return largest;
}

void Failures::save_live_counts() {
  const Index stacks = ledger_.size<ledger::StackRecord>();
  for (Index index = 0; index < stacks; ++index) {
    auto& stack = ledger_.at<ledger::StackRecord>(index);
    const ledger::Amount memory = memory_.amount_of(stack.memory);
    stack.at_failure = {std::max(memory.count, live_counts::live_or_kept(stack)), memory.bytes};
  }
}

void Failures::add(const char* call, FailureRecord failure) {
  const std::lock_guard lock(mutex_);
  if (count_known(failure)) return;
  failure.times = 1;
  failure.first_call = failure.last_call = counters::get(ledger_.header().calls);
  failure.stacks_before = ledger_.size<ledger::StackRecord>();
  failure.time = ledger_.now();
  failure.live_bytes = memory_.bytes();
  if (failure.is_out_of_memory != 0 && !std::exchange(has_run_out_, true)) {
    save_live_counts();
    failure.has_live_counts = 1;
  }
  if (records_.find_or_add(failure) == nullptr || failure.has_live_counts == 0) return;
  warnings_.raise(
      {"out-of-memory: " + failure_text(call, failure.requested_bytes, error_name(failure.error)) +
           ", with " + byte_size(failure.live_bytes) + " live",
       failure.stack});
}

}  // namespace clleak::layer
