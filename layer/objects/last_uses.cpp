#include "layer/objects/last_uses.hpp"

#include <map>
#include <utility>

#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"

namespace clleak::layer {

using ledger::LastUseRecord;

CLLEAK_SIDE_PATH void LastUses::count(const LastUseRecord& use) {
  const std::lock_guard lock(mutex_);
  if (LastUseRecord* known = records_.find(use)) {
    if (known->stamp > use.stamp) return;
    if (std::exchange(known->stamp, use.stamp) != use.stamp) known->objects = {};
    known->objects += use.objects;
  } else if (objects_.ledger.size<LastUseRecord>() < LastUseRecord::capacity) {
    // No verdict rests on this table, so a full one is no gap.
    on_side_stack([&] { records_.find_or_add(use); });
  }
}

// The object was alive until now. So it was a part of each peak that came after its creation.
void LastUses::count_release(const ObjectRecord& memory) {
  const auto count_for = [&](LastUseRecord::Occasion occasion, std::uint64_t stamp) {
    count({0, occasion, memory.stack, memory.last_use, stamp, {1, memory.bytes}});
  };
  ledger::MemoryPeak& peak = objects_.ledger.header().peak;
  if (memory.call_number <= counters::get(peak.call_number))
    count_for(LastUseRecord::Occasion::peak, counters::get(peak.number));
  const std::uint64_t peak_call =
      counters::get(objects_.ledger.at<ledger::StackRecord>(memory.stack).peak_call);
  if (memory.call_number <= peak_call) count_for(LastUseRecord::Occasion::peak_of_stack, peak_call);
}

void LastUses::count_at_failure(std::uint32_t moment) {
  std::map<std::pair<Index, Index>, ledger::Amount> uses;
  objects_.for_each([&](const ObjectRecord& object) {
    if (!is_dropped(object) && object.has_uncounted_last_use())
      uses[{object.stack, object.last_use}] += {1, object.bytes};
  });
  for (const auto& [stacks, objects] : uses)
    count({0, LastUseRecord::Occasion::failure, stacks.first, stacks.second, moment, objects});
}

}  // namespace clleak::layer
