#include "layer/ledger/memory_meter.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"
#include "common/platform/resident_memory.hpp"
#include "common/platform/side_stack.hpp"
#include "common/platform/threads.hpp"

namespace clleak::layer {
namespace {

std::uint64_t minus(std::uint64_t figure, std::uint64_t part) {
  return figure - std::min(figure, part);
}

}  // namespace

std::uint64_t MemoryMeter::own_heap() const {
  constexpr std::uint64_t per_queue = 1024;
  constexpr std::uint64_t per_stack = 80;
  return command_bytes_ + ledger_.size<ledger::QueueRecord>() * per_queue +
         ledger_.size<ledger::StackRecord>() * per_stack +
         ledger_.size<ledger::FrameRecord>() * sizeof(void*) +
         ledger_.size<ledger::ObjectRecord>() * 3 * sizeof(Index);
}

CLLEAK_RARE_PATH ResidentMemory MemoryMeter::read() {
  const NoCancellation no_cancellation;
  ResidentMemory all{};
  on_side_stack([&] { all = resident_memory("self"); });
  // A process that is briefly out of descriptors must not seem to shrink and then to grow.
  if (all.total == 0) return {last_total_, last_anonymous_};
  const std::uint64_t heap = own_heap();
  const ResidentMemory memory{minus(all.total, heap + ledger_.used_bytes()),
                              minus(all.anonymous, heap)};
  last_total_ = memory.total;
  last_anonymous_ = memory.anonymous;
  last_time_ = ledger_.time();
  return memory;
}

std::uint64_t MemoryMeter::recent_total() {
  return last_time_.load(std::memory_order_relaxed) == ledger_.time() ? last_total_.load()
                                                                      : read().total;
}

}  // namespace clleak::layer
