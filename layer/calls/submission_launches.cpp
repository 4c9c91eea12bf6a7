// The part of Submission that keeps the sizes of a launch.
#include <algorithm>
#include <span>

#include "common/platform/inlining.hpp"
#include "layer/calls/submission.hpp"

namespace clleak::layer {
namespace {

void add_argument(const KernelArgument& argument, ledger::Launch& launch) {
  if (argument.storage.record == nullptr) return;  // a sampler, or ordinary memory
  const ledger::Launch::Argument described{argument.created,
                                           static_cast<std::uint16_t>(argument.index),
                                           argument.object.handle.type, argument.reach};
  if (launch.argument_count < launch.memory.size()) {
    launch.memory.at(launch.argument_count++) = described;
    return;
  }
  auto& largest = *std::ranges::max_element(launch.memory, {}, &ledger::Launch::Argument::bytes);
  if (largest.bytes > described.bytes) largest = described;
}

}  // namespace

// A launch that is just like the last with these arguments only updates that one's number.
void Submission::will_launch(cl_uint dimensions, const size_t* global_size) const {
  if (arguments_ == nullptr || queue_ == nullptr) return;
  if (global_size == nullptr || dimensions > 3) dimensions = 0;
  auto stamp = std::uint64_t{reinterpret_cast<std::uintptr_t>(arguments_)};
  const auto add = [&stamp](std::uint64_t part) { stamp = stamp * 0x5851f42d + part; };
  add(reinterpret_cast<std::uintptr_t>(queue_));
  add(command_.stack);
  for (cl_uint i = 0; i < dimensions; ++i) add(global_size[i]);
  ledger::LaunchRecord* last = arguments_->described_in.load(std::memory_order_acquire);
  if (last == nullptr || !equals_now(last->stamp, stamp))
    return describe_launch({global_size, dimensions}, stamp);
  counters::set(last->number, command_.position);
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void Submission::describe_launch(std::span<const size_t> work_size,
                                                                  std::uint64_t stamp) const {
  record_([&](Recorder&) {
    ledger::Launch launch{};
    launch.queue = queue_->index();
    launch.stack = command_.stack;
    launch.kernel_name = command_.kernel_name;
    launch.dimensions = static_cast<std::uint8_t>(work_size.size());
    std::ranges::copy(work_size, launch.global_size.begin());
    for (const KernelArgument& argument : arguments_->lock()) add_argument(argument, launch);
    const Locked<Launches> launches = queue_->launches();
    ledger::LaunchRecord* record =
        launches->add(launch, command_.position, queue_->surely_waited_before());
    if (record != nullptr) counters::set(record->stamp, stamp);
    arguments_->described_in.store(record, std::memory_order_release);
  });
}

CLLEAK_RARE_PATH void Submission::command_refused() const {
  if (arguments_ == nullptr || queue_ == nullptr) return;
  record_([&](Recorder&) { queue_->launches()->take_back(command_.stack, command_.kernel_name); });
}

}  // namespace clleak::layer
