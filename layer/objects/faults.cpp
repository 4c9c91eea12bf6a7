#include "layer/objects/faults.hpp"

#include <algorithm>

#include "common/ledger/object_words.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"

namespace clleak::layer {
namespace {

std::string object_in_call(ledger::ObjectType type, std::uint64_t bytes, const char* call) {
  return amount(1, words_for(type).name, bytes) + " in " + call;
}

}  // namespace

// It remembers a limited number of objects. Past that, one that comes back is counted again.
void Faults::count_once(ledger::Amount& objects, Object object) {
  constexpr std::size_t most_remembered = 1 << 14;
  std::uint64_t& latest = latest_.try_emplace(&objects, UINT64_MAX).first->second;
  if (std::exchange(latest, object.call_number) == object.call_number ||
      counted_.contains({&objects, object.call_number}))
    return;
  if (counted_.size() < most_remembered) counted_.emplace(&objects, object.call_number);
  objects += {1, object.bytes};
}

// With no launcher, this line is all that there will be if the driver crashes or hangs on the call.
void Faults::warn_once(std::string_view kind, Index stack, const std::string& what) {
  constexpr std::size_t most_warnings = 10;
  if (warned_.size() < most_warnings && warned_.emplace(stack, kind).second)
    warnings_.raise({std::string(kind) + ": " + what, stack});
}

CLLEAK_RARE_PATH void Faults::add(const char* call, const ledger::MisuseRecord& misuse,
                                  Object object) {
  on_side_stack([&] {
    const std::lock_guard lock(mutex_);
    ledger::MisuseRecord* record = misuses_.find_or_add(misuse);
    if (record == nullptr) return;
    if (record->times++ == 0) record->serial = object.call_number;
    record->may_kill_until = std::max(record->may_kill_until, misuse.may_kill_until);
    if (misuse.kind == ledger::Misuse::null_handle) {  // it does no harm, so it gets no warning
      ++record->objects.count;
      return;
    }
    // An earlier release by the very same path explains nothing, so another takes its place.
    if (record->earlier_release == 0 || record->earlier_release == record->released)
      record->earlier_release = misuse.earlier_release;
    count_once(record->objects, object);
    if (misuse.reason == ledger::Reason::system_svm) return;  // it may be no fault
    warn_once(name_of(misuse.kind), misuse.stack, object_in_call(misuse.type, object.bytes, call));
  });
}

CLLEAK_RARE_PATH void Faults::add(const char* call, const ledger::FreeInUseRecord& free,
                                  Object object) {
  on_side_stack([&] {
    const std::lock_guard lock(mutex_);
    ledger::FreeInUseRecord* record = frees_.find_or_add(free);
    if (record == nullptr) return;
    if (record->times++ == 0) record->serial = object.call_number;
    record->may_kill_until = std::max(record->may_kill_until, free.may_kill_until);
    count_once(record->objects, object);
    warn_once("freed-in-use", free.stack, object_in_call(free.type, object.bytes, call));
  });
}

CLLEAK_RARE_PATH void Faults::add(const ledger::HostMemoryRecord& fault, std::uint64_t bytes) {
  on_side_stack([&] {
    const std::lock_guard lock(mutex_);
    ledger::HostMemoryRecord* record = host_memory_.find_or_add(fault);
    if (record == nullptr) return;
    record->cases += {1, bytes};
    if (fault.is_harmless == 0)
      warn_once("host-memory", fault.stack, host_memory_fault(fault.reason));
  });
}

CLLEAK_RARE_PATH void Faults::take_back(const ledger::HostMemoryRecord& fault,
                                        std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (ledger::HostMemoryRecord* record = host_memory_.find(fault))
    record->cases = record->cases.less({1, bytes});
}

}  // namespace clleak::layer
