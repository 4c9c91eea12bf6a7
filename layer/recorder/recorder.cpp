#include "layer/recorder/recorder.hpp"

#include <bit>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

Recorder::Recorder(const std::string& folder, const Options& options)
    : ledger(folder),
      stacks(ledger, names, options.num_callers),
      commands(ledger, memory, warnings, options),
      on_misuse(options.on_misuse) {}

// Neither the program nor another object has a way to it any more.
CLLEAK_HOT_PATH void Recorder::forget(const ledger::ObjectRecord& object) {
  if (object.type == ObjectType::queue) {
    commands.close_queue(object.queue);
  } else if (object.type == ObjectType::command_buffer) {
    command_buffer_queues.take(object.call_number);
  } else if (object.type == ObjectType::kernel) {
    kernel_arguments.forget(std::bit_cast<const void*>(object.handle));
  } else if (object.type == ObjectType::sampler) {
    last_releases.write(object);
  } else if (ledger::is_memory_object(object.type) || ledger::is_allocation(object.type)) {
    last_releases.write(object);
    mappings.abandon(object.call_number);
    if (ledger::is_allocation(object.type)) allocations.remove(object);
    // A driver is right to keep what is still mapped.
    const bool should_be_destroyed = object.watched != 0 && object.mappings == 0;
    commands.memory_released(
        memory_users.take(object), object.bytes,
        should_be_destroyed ? &ledger.at<ledger::StackRecord>(object.stack).idle : nullptr);
  }
}

}  // namespace clleak::layer
