#include "layer/recorder/recorder.hpp"

#include "common/platform/inlining.hpp"
#include "layer/heap/interposer_link.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {

Recorder::Recorder(const std::string& folder, const Options& options)
    : ledger(folder),
      stacks(ledger, names, options.num_callers),
      commands(ledger, memory, warnings, options),
      quarantine(ledger, options.quarantine),
      on_misuse(options.on_misuse),
      break_at(options.break_at) {
  if (interposer == nullptr) return;
  needed_memory = std::make_unique<NeededMemory>(commands, interposer->watches_frees);
  heap = std::make_unique<HeapSampler>(
      *interposer, ledger, names, memory, stacks,
      Ownership(objects, live_memory, commands, quarantine), options.num_callers,
      [this](const heap::Caller& caller, AddressRange freed) { check_free(caller, freed); });
}

void Recorder::stop_watching_host_memory() {
  host_transfers.stop_watching(all_addresses);
  if (needed_memory) needed_memory->forget_all();
}

void Recorder::check_free(const heap::Caller& caller, AddressRange freed) {
  const std::optional<NeededMemory::Need> need = needed_memory->free(freed);
  if (!need) return;
  host_transfers.excuse(freed, {});  // or the wait would find the same fault again
  faults.add({.reason = ledger::Reason::freed_early,
              .type = need->type,
              .stack = stacks.capture_known(caller.frame, caller.function, need->type).stack,
              .enqueued = need->stack,
              .created = need->created,
              .kernel_name = need->kernel_name},
             need->range.bytes());
}

CLLEAK_HOT_PATH void Recorder::forget(const ObjectRecord& object) {
  if (ledger::is_memory_object(object.type)) return forget_memory(object);
  forget_other(object);
}

CLLEAK_SIDE_PATH void Recorder::forget_other(const ObjectRecord& object) {
  if (object.type == ObjectType::queue) {
    const Queue* queue = commands.queue(object.companion);
    if (queue == nullptr) return;
    if (!queue->may_be_waited_indirectly()) host_transfers.forget_queue(object.companion);
    unflushed_waits.make_final(object.companion, 0);
    commands.close_queue(object.companion);
    live_memory.follow_held_bytes();
  } else if (object.type == ObjectType::kernel) {
    memory_users.catch_up(kernel_arguments.at(object.companion));
    kernel_arguments.give_back(object.companion);
  } else if (object.type == ObjectType::context) {
    if (object.ignored == 0)
      live_counts::forget(ledger.at<ledger::StackRecord>(object.stack), object.type);
  } else if (object.type == ObjectType::sampler) {
    last_releases.write(object.call_number, object.last_release);
  } else if (ledger::is_allocation(object.type)) {
    freed_allocations.add(object);
    forget_memory(object);
  }
}

void Recorder::forget_memory(const ObjectRecord& object) {
  if (object.was_bound != 0) last_releases.write(object.call_number, object.last_release);
  if (mappings.any() || host_buffers.any()) forget_host_pointers(object);
  // A driver is right to keep what is still mapped.
  const bool should_be_destroyed = object.watched != ledger::Watch::none && object.mappings == 0;
  auto& stack = ledger.at<ledger::StackRecord>(object.stack);
  if (object.is_leaving == 0 && object.bytes != 0) live_memory.remove(object.stack, object.bytes);
  if (object.last_command)
    return forget_used_memory(object, should_be_destroyed ? &stack.idle : nullptr);
  if (should_be_destroyed) live_counts::count_idle(stack, object.bytes);
}

CLLEAK_SIDE_PATH void Recorder::forget_host_pointers(const ObjectRecord& object) {
  // A mapping of a sub-buffer or a view points into its parent, and one of SVM is the allocation
  // itself, whose use after a free is another matter.
  bool owns_memory = ledger::is_memory_object(object.type) && object.bytes != 0;
  if (const auto range =
          host_buffers.any() ? host_buffers.remove(object.call_number) : std::nullopt) {
    host_transfers.excuse(*range, memory_users.in_flight(object));
    owns_memory = false;
  }
  if (mappings.any()) mappings.abandon(object, owns_memory);
}

CLLEAK_SIDE_PATH void Recorder::forget_used_memory(const ObjectRecord& object,
                                                   ledger::Amount* idle) {
  if (object.is_leaving == 0 && object.bytes != 0) count_last_use(object);
  memory_users.release(object, idle);
  live_memory.follow_held_bytes();
}

CLLEAK_SIDE_PATH void Recorder::count_last_use_of(Handle leaving) {
  const std::optional<ObjectRecord> object = objects.find(leaving);
  if (object && object->last_command) count_last_use(*object);
}

// It takes the object for a part of the latest peak, so call it as soon as the object stops
// counting.
void Recorder::count_last_use(const ObjectRecord& object) {
  ledger::MemoryPeak& peak = ledger.header().peak;
  const std::uint64_t peak_number = counters::get(peak.number);
  Queue* queue = commands.queue(object.last_command.queue());
  // It was idle at the peak if its last command had ended by then, and it is not mapped. The host's
  // own use of fine-grained SVM or USM cannot be seen.
  if (object.call_number <= counters::get(peak.call_number) && object.mappings == 0 &&
      queue != nullptr && queue->had_ended_at_peak(object.last_command.number())) {
    live_memory.count_unused(ledger.at<ledger::StackRecord>(object.stack).memory, object.bytes,
                             peak_number);
  }
  last_uses.count_release(object);
}

}  // namespace clleak::layer
