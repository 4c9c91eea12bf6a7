#include "layer/calls/waiting_releases.hpp"

#include <vector>

#include "common/platform/inlining.hpp"
#include "layer/calls/callbacks.hpp"
#include "layer/calls/quarantine_calls.hpp"

namespace clleak::layer {
namespace {

void add_causes(Recorder& recorder, Index queue, const std::vector<CommandId>& gates,
                BlockingCalls::Call& call) {
  for (const CommandId gate : gates)
    call.own_waits.push_back(
        {{gate, recorder.commands.all().user_events.first_waiter(queue, gate)}});
}

Index enter_release(Recorder& recorder, BlockingCalls::Call& call) {
  call.in_callback_of = InCallback::origin(recorder);
  return recorder.blocking_calls.enter(call, 0);
}

}  // namespace

CLLEAK_SIDE_PATH Index enter_memory_release(Recorder& recorder, ObjectRecord& memory, Index stack) {
  if (memory.was_bound != 0) recorder.memory_users.catch_up();
  const auto owner =
      recorder.objects.find(identity_of(*recorder.objects.storage_of(memory).record).handle);
  if (!owner || !owner->last_command) return 0;
  Commands& commands = recorder.commands;
  BlockingCalls::Call call{.stack = stack, .type = memory.type, .is_release = true};
  if (const CommandId last = owner->last_command; commands.waited(last) != Waited::yes)
    call.command = commands.log_of(last)->enqueue_of(last.number());
  if (commands.all().user_events.any_pending()) {
    for (const CommandId user : recorder.memory_users.users_of(*owner)) {
      std::vector<CommandId> gates;
      commands.log_of(user)->list_gates(user.number(), gates);
      add_causes(recorder, user.queue(), gates, call);
      if (!gates.empty()) break;
    }
  }
  // To put this release off would only move the hang.
  if (!call.own_waits.empty()) exempt_from_quarantine(recorder, identity_of(memory).handle);
  return call.command.stack != 0 || !call.own_waits.empty() ? enter_release(recorder, call) : 0;
}

CLLEAK_SIDE_PATH Index enter_queue_release(Recorder& recorder, Queue& queue, Index stack) {
  if (queue.log()->is_drained()) return 0;
  const Awaited all{{queue.index(), queue.position()}, Awaited::Scope::whole_queue};
  BlockingCalls::Call call{.stack = stack, .awaited = {&all, 1}, .is_release = true};
  std::vector<CommandId> gates;
  recorder.commands.all().user_events.list_gates(queue.index(), all.id.number(), all.id.number(),
                                                 gates);
  add_causes(recorder, queue.index(), gates, call);
  return enter_release(recorder, call);
}

}  // namespace clleak::layer
