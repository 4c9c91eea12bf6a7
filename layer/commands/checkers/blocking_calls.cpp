#include "layer/commands/checkers/blocking_calls.hpp"

#include <utility>

#include "common/platform/clock.hpp"
#include "common/platform/inlining.hpp"

namespace clleak::layer {

using ledger::BlockingCallRecord;

void BlockingCalls::note_flush(Queue& queue, std::uint64_t thread) {
  queue.note_flush();
  if (unflushed_.any_open()) unflushed_.note_flush(queue, thread);
  drop_removed_causes();
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH Index BlockingCalls::enter(const Call& call,
                                                            std::uint64_t flushing_thread) {
  bool may_have_cause = !call.own_waits.empty();
  const Queue* flushed = nullptr;
  for (const Awaited& awaited : call.awaited) {
    Queue* queue = commands_.queue(awaited.id.queue());
    if (call.is_release || queue == nullptr || std::exchange(flushed, queue) == queue) continue;
    note_flush(*queue, flushing_thread);
    may_have_cause = may_have_cause || queue->may_wait_outside();
  }

  const Index index = records_.take();
  if (index == 0) {
    ledger_.count_loss(ledger::Loss::calls);
    return 0;
  }
  auto& record = ledger_.at<BlockingCallRecord>(index);
  record.stack = call.stack;
  record.since = wall_clock_nanoseconds();
  record.queue =
      call.command.stack == 0 && !call.awaited.empty() ? call.awaited.front().id.queue() : 0;
  record.awaited = call.command;
  record.type = call.type;
  record.is_release = call.is_release ? 1 : 0;
  record.is_in_callback = call.in_callback_of ? 1 : 0;
  record.callbacks_event = call.in_callback_of.value_or(BlockingCallRecord::Command{});
  record.reason = ledger::Reason::none;
  record.cause = {};
  LedgerWriter::publish(record);
  if (may_have_cause) look_for_causes(index, call);
  return index;
}

CLLEAK_SIDE_PATH void BlockingCalls::leave(Index index) {
  if (index == 0) return;
  if (any_with_causes_) {
    const std::lock_guard lock(mutex_);
    causes_.erase(index);
    any_with_causes_ = !causes_.empty();
  }
  records_.give_back(index);
}

bool BlockingCalls::is_cause(const Dependency& step) {
  return step.wait.id.is_user_event() ? commands_.all().user_events.is_pending(step.wait.id)
                                      : unflushed_.is_unflushed(step);
}

// User events are shown first, since they hold up every driver. Within each sort, the nearest is.
CLLEAK_SIDE_PATH void BlockingCalls::look_for_causes(Index index, const Call& call) {
  Commands::Searched searched;
  Causes causes{call.is_release ? call.own_waits
                                : commands_.dependencies_of(call.awaited, call.own_waits, searched),
                {}};
  unflushed_.check(causes.steps, call.stack);
  for (const bool user_events : {false, true}) {
    for (std::size_t step = causes.steps.size(); step-- > 0;) {
      const Dependency& candidate = causes.steps[step];
      if (candidate.wait.id.is_user_event() == user_events && is_cause(candidate))
        causes.left.push_back(step);
    }
  }
  if (causes.left.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    show(index, causes);
    causes_[index] = std::move(causes);
    any_with_causes_ = true;
  }
  show_present_causes();  // another thread may have removed one before it could see the flag
}

CLLEAK_SIDE_PATH void BlockingCalls::show_present_causes() {
  const std::lock_guard lock(mutex_);
  for (auto& [index, causes] : causes_) {
    const std::size_t before = causes.left.size();
    while (!causes.left.empty() && !is_cause(causes.steps[causes.left.back()]))
      causes.left.pop_back();
    if (causes.left.size() != before) show(index, causes);
  }
}

void BlockingCalls::show(Index index, const Causes& causes) {
  auto& record = ledger_.at<BlockingCallRecord>(index);
  BlockingCallRecord content = record;
  content.reason = ledger::Reason::none;
  content.cause = {};
  content.chain = {};
  std::size_t step = causes.left.empty() ? Dependency::first_step : causes.left.back();
  if (step != Dependency::first_step) {
    const CommandId needed = causes.steps[step].wait.id;
    if (needed.is_user_event()) {
      content.reason = ledger::Reason::user_event;
      content.event = needed.bits();
      content.cause = {commands_.all().user_events.creation_of(needed).value_or(0), 0};
    } else {
      if (!commands_.queue(needed.queue())->needs_no_flush())
        content.reason = ledger::Reason::unflushed;
      content.cause = commands_.log_of(needed)->enqueue_of(needed.number());
    }
  }
  for (std::size_t used = 0; step != Dependency::first_step && used < content.chain.size();) {
    const Dependency& link = causes.steps[std::exchange(step, causes.steps[step].previous)];
    if (link.wait.stack != 0) content.chain.at(used++) = {link.wait.stack, link.kernel_name};
  }
  content.chain_is_cut = step != Dependency::first_step ? 1 : 0;
  LedgerWriter::withdraw(record);
  LedgerWriter::publish(record, content);
}

}  // namespace clleak::layer
