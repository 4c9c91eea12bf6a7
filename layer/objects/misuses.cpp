#include "layer/objects/misuses.hpp"

#include "common/ledger/object_words.hpp"

namespace clleak::layer {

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

void Misuses::add(const char* call, MisuseRecord misuse, std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  const Key key(misuse.kind, misuse.route, misuse.type, misuse.stack, misuse.created, misuse.cause,
                misuse.kernel_name);
  const std::uint64_t bytes = std::exchange(misuse.objects, {}).bytes;
  auto known = known_.find(key);
  if (known == known_.end()) {
    const Index index = ledger_.append<MisuseRecord>();
    if (index == 0) return ledger_.count_loss(ledger::Loss::misuses);
    LedgerWriter::publish(ledger_.at<MisuseRecord>(index), misuse);
    known = known_.emplace(key, Known{index, UINT64_MAX}).first;
  }
  auto& record = ledger_.at<MisuseRecord>(known->second.record);
  ++record.times;
  // An earlier release by the very same path explains nothing, so a different one takes its place.
  if (record.earlier_release == 0 || record.earlier_release == record.cause)
    record.earlier_release = misuse.earlier_release;
  const bool is_null = misuse.kind == ledger::Misuse::null_handle;
  if (is_null || is_new_object(known->second, call_number))
    counters::add_object(record.objects, bytes);

  // With no wrapper, this line is all that there will be if the driver crashes on the call.
  constexpr std::size_t most_said = 10;
  if (is_null || said_.size() == most_said || !said_.insert(misuse.stack).second) return;
  warnings_.raise({std::string(name_of(misuse.kind)) + ": " +
                       amount(1, words_for(misuse.type).name, bytes) + " in " + call,
                   misuse.stack});
}

}  // namespace clleak::layer
