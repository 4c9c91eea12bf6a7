#include "layer/objects/misuses.hpp"

#include "common/ledger/object_words.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"

namespace clleak::layer {

using ledger::Misuse;
using ledger::MisuseRecord;

// It remembers a limited number of objects. Past that, one that comes back is counted again.
bool Misuses::is_new_object(Known& known, std::uint64_t call_number) {
  constexpr std::size_t most_remembered = 1 << 14;
  if (std::exchange(known.last_call, call_number) == call_number ||
      counted_.contains({known.record, call_number}))
    return false;
  if (counted_.size() < most_remembered) counted_.emplace(known.record, call_number);
  return true;
}

Misuses::Known* Misuses::find_or_add(MisuseRecord misuse) {
  const Key key(misuse.kind, misuse.route, misuse.type, misuse.proof, misuse.reason, misuse.stack,
                misuse.created, misuse.cause, misuse.kernel_name);
  if (const auto known = known_.find(key); known != known_.end()) return &known->second;
  const Index index = ledger_.append<MisuseRecord>();
  if (index == 0) {
    ledger_.count_loss(ledger::Loss::misuses);
    return nullptr;
  }
  misuse.objects = {};
  LedgerWriter::publish(ledger_.at<MisuseRecord>(index), misuse);
  return &known_.emplace(key, Known{index, UINT64_MAX}).first->second;
}

// With no wrapper, this line is all that there will be if the driver crashes or hangs on the call.
void Misuses::say_once(const char* call, const MisuseRecord& misuse) {
  constexpr std::size_t most_said = 10;
  // The first does no harm, and the second may yet be retracted.
  if (misuse.kind == Misuse::null_handle || misuse.kind == Misuse::unflushed_wait) return;
  if (said_.size() == most_said || !said_.emplace(misuse.stack, misuse.kind).second) return;
  std::string what;
  if (misuse.kind == Misuse::host_memory) {
    what = host_memory_fault(misuse.reason);
  } else if (misuse.kind == Misuse::use_after_fork) {
    what = std::string(call) +
           " in a child that was forked after OpenCL had started, which may hang; start workers "
           "with spawn or exec";
  } else {
    what = amount(1, words_for(misuse.type).name, misuse.objects.bytes) + " in " + call;
  }
  warnings_.raise({std::string(name_of(misuse.kind)) + ": " + what, misuse.stack});
}

void Misuses::add(const char* call, const MisuseRecord& misuse, std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  Known* known = find_or_add(misuse);
  if (known == nullptr) return;
  auto& record = ledger_.at<MisuseRecord>(known->record);
  ++record.times;
  // An earlier release by the very same path explains nothing, so a different one takes its place.
  if (record.earlier_release == 0 || record.earlier_release == record.cause)
    record.earlier_release = misuse.earlier_release;
  if (misuse.kind == Misuse::null_handle || is_new_object(*known, call_number))
    counters::add_object(record.objects, misuse.objects.bytes);
  say_once(call, misuse);
}

CLLEAK_RARE_PATH Index Misuses::count(const MisuseRecord& misuse) {
  Index index = 0;
  on_side_stack([&] {
    const std::lock_guard lock(mutex_);
    const Known* known = find_or_add(misuse);
    if (known == nullptr) return;
    index = known->record;
    auto& record = ledger_.at<MisuseRecord>(index);
    ++record.times;
    counters::add_object(record.objects, misuse.objects.bytes);
    say_once("", misuse);
  });
  return index;
}

void Misuses::retract(Index index, std::uint64_t times) {
  const std::lock_guard lock(mutex_);
  auto& record = ledger_.at<MisuseRecord>(index);
  record.objects.count -= times;
  record.times -= times;
}

}  // namespace clleak::layer
