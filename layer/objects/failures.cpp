#include "layer/objects/failures.hpp"

#include <algorithm>
#include <utility>

#include "common/ledger/failure_words.hpp"
#include "common/platform/side_stack.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {

using ledger::FailureRecord;

// Finding who used the memory last takes a search through all objects.
constexpr std::uint32_t most_searches = 64;

bool Failures::count_again(const FailureRecord& failure) {
  const std::lock_guard lock(mutex_);
  return count_known(failure);
}

std::optional<Index> Failures::log_of(const FailureRecord& failure) {
  const std::lock_guard lock(mutex_);
  const FailureRecord* record = records_.find(failure);
  return record != nullptr ? std::optional(record->log) : std::nullopt;
}

bool Failures::count_known(const FailureRecord& failure) {
  FailureRecord* record = records_.find(failure);
  if (record == nullptr) return false;
  ++record->times;
  record->last_call = counters::get(ledger_.header().calls);
  if (record->is_out_of_memory == 0) return true;

  // A line may survive one failure and not the next, so it gets new figures if the memory in use
  // has changed by more than a sixteenth. A loop that only tries again, perhaps for less, has
  // nothing new to show, and must stay cheap.
  const std::uint64_t live = memory_.bytes();
  const auto [less, more] =
      std::minmax({live + failure.held_bytes, record->live_bytes + record->held_bytes});
  const bool has_lost_its_list = record->moment == 0 && record->times <= most_searches;
  if (more - less <= more / 16 && !has_lost_its_list) return true;
  record->time = ledger_.now();
  record->requested_bytes = failure.requested_bytes;
  record->live_bytes = live;
  record->held_bytes = failure.held_bytes;
  on_side_stack([&] { save_live_objects(*record); });
  return true;
}

std::uint64_t Failures::largest_granted() const {
  std::uint64_t largest = 0;
  for (Index index = 0; index < ledger_.size<ledger::StackRecord>(); ++index)
    largest = std::max(largest, counters::get(ledger_.at<ledger::StackRecord>(index).largest_size));
  return largest;
}

void Failures::save_live_objects(FailureRecord& failure) {
  memory_.settle();
  const Index stacks = ledger_.size<ledger::StackRecord>();
  for (Index index = 0; index < stacks; ++index) {
    const ledger::Amount memory = memory_.amount_of(index);
    const std::uint64_t count =
        std::max(memory.count, live_counts::live_or_kept(ledger_.at<ledger::StackRecord>(index)));
    if (count != 0) moments_.add({index, static_cast<std::uint32_t>(count), memory.bytes});
  }
  const Index moment = moments_.finish({failure.time, 0, failure.live_bytes, failure.held_bytes});

  // The last place is reused for ever.
  Saved& place = *std::find_if(saved_.begin(), saved_.end() - 1, [&](const Saved& saved) {
    return saved.failure == &failure || saved.failure == nullptr;
  });
  failure.moment = moments_.at(moment).serial;
  if (place.failure != nullptr && place.failure != &failure) place.failure->moment = 0;
  moments_.erase(std::exchange(place, {&failure, moment}).moment);
  if (moment != 0 && failure.moment <= most_searches) last_uses_.count_at_failure(failure.moment);
}

void Failures::add(const char* call, FailureRecord failure) {
  const std::lock_guard lock(mutex_);
  if (count_known(failure)) return;
  failure.times = 1;
  failure.first_call = failure.last_call = counters::get(ledger_.header().calls);
  failure.stacks_before = ledger_.size<ledger::StackRecord>();
  failure.time = ledger_.now();
  failure.live_bytes = memory_.bytes();
  FailureRecord* record = records_.find_or_add(failure);
  if (record == nullptr || failure.is_out_of_memory == 0) return;
  save_live_objects(*record);
  if (std::exchange(has_run_out_, true)) return;
  warnings_.raise(
      {"out-of-memory: " + failure_text(call, failure.requested_bytes, error_name(failure.error)) +
           ", with " + memory_in_use(failure.live_bytes, failure.held_bytes),
       failure.stack});
}

}  // namespace clleak::layer
