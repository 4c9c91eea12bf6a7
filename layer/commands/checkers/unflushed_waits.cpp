#include "layer/commands/checkers/unflushed_waits.hpp"

#include "common/platform/inlining.hpp"

namespace clleak::layer {

bool UnflushedWaits::is_unflushed(const Dependency& step) {
  const CommandId needed = step.wait.id;
  if (step.wait.why != WaitEntry::Why::wait_list || step.queue == 0 || needed.queue() == step.queue)
    return false;
  Queue* owner = commands_.queue(needed.queue());
  return owner != nullptr && needed.number() >= owner->flushed_before() &&
         owner->waited(needed.number()) == Waited::no;
}

void UnflushedWaits::check(const Dependencies& steps, Index wait) {
  for (const Dependency& step : steps) {
    if (!is_unflushed(step)) continue;
    const std::lock_guard lock(mutex_);
    // A thread that flushes meanwhile either sees this flag, or is seen by the second look.
    any_ = true;
    if (!is_unflushed(step)) continue;
    const CommandId needed = step.wait.id;
    ledger::UnflushedWaitRecord* record = records_.find_or_add(
        {.stack = step.wait.stack,
         .kernel_name = step.kernel_name,
         .enqueued = commands_.log_of(needed)->enqueue_of(needed.number()).stack,
         .waited = wait});
    if (record == nullptr) continue;
    ++record->times;
    ++open_[{needed.queue(), this_thread_id(), record}];
  }
}

CLLEAK_SIDE_PATH void UnflushedWaits::note_flush(Queue& queue, std::uint64_t thread) {
  // If other threads enqueue there too, one of them may be just about to flush.
  const bool is_final = queue.log()->leads().sum_up().sole_thread == thread;
  const std::lock_guard lock(mutex_);
  const auto end = open_.lower_bound({queue.index() + 1, 0, nullptr});
  for (auto entry = open_.lower_bound({queue.index(), 0, nullptr}); entry != end;) {
    const auto [unflushed, waiter, record] = entry->first;
    if (waiter != thread) record->times -= entry->second;
    entry = waiter != thread || is_final ? open_.erase(entry) : std::next(entry);
  }
  any_ = !open_.empty();
}

void UnflushedWaits::make_final(Index queue, std::uint64_t thread) {
  if (!any_) return;
  const std::lock_guard lock(mutex_);
  std::erase_if(open_, [&](const auto& entry) {
    return std::get<0>(entry.first) == queue || std::get<1>(entry.first) == thread;
  });
  any_ = !open_.empty();
}

}  // namespace clleak::layer
