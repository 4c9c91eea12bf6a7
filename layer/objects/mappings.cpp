#include "layer/objects/mappings.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

using ledger::StackRecord;

void Mappings::open(Identity object, const void* pointer, Index stack, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  any_ = true;
  std::vector<Alike>& here = open_[{object.call_number, reinterpret_cast<std::uintptr_t>(pointer)}];
  // SVM has no map count: one unmap ends any number of maps.
  if (ledger::is_allocation(object.handle.type) && !here.empty()) return;
  const auto known = std::ranges::find_if(
      here, [&](const Alike& alike) { return alike.stack == stack && alike.bytes == bytes; });
  if (known != here.end()) {
    std::rotate(known, known + 1, here.end());
  } else {
    here.push_back({stack, bytes, 0});
  }
  auto& record = ledger_.at<StackRecord>(stack);
  record.mapped_type = object.handle.type;
  record.most_stacked = std::max(record.most_stacked, ++here.back().count);
  counters::add_object(record.open_mappings, bytes);
}

void Mappings::close(Identity object, const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto found = open_.find({object.call_number, reinterpret_cast<std::uintptr_t>(pointer)});
  if (found == open_.end()) return;
  Alike& newest = found->second.back();
  counters::remove_object(ledger_.at<StackRecord>(newest.stack).open_mappings, newest.bytes);
  if (--newest.count == 0) found->second.pop_back();
  if (found->second.empty()) open_.erase(found);
  any_ = !open_.empty();
}

CLLEAK_SIDE_PATH void Mappings::abandon_open(std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  for (auto here = open_.lower_bound({call_number, 0});
       here != open_.end() && here->first.first == call_number; here = open_.erase(here)) {
    for (const Alike& alike : here->second) {
      ledger::Amount& abandoned = ledger_.at<StackRecord>(alike.stack).abandoned_mappings;
      abandoned = {abandoned.count + alike.count, abandoned.bytes + alike.count * alike.bytes};
    }
  }
}

}  // namespace clleak::layer
