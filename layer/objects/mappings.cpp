#include "layer/objects/mappings.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

using ledger::StackRecord;

void Mappings::open(Identity object, AddressRange range, Index stack, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  any_ = true;
  // The driver has used that memory again, so the pointer is good.
  std::erase_if(dangling_, [&](const Dangling& old) { return old.range.overlaps(range); });
  std::vector<Alike>& here = open_[{object.call_number, range.start}];
  // SVM has no map count: one unmap ends any number of maps.
  if (ledger::is_allocation(object.handle.type) && !here.empty()) return;
  const auto known = std::ranges::find_if(
      here, [&](const Alike& alike) { return alike.stack == stack && alike.bytes == bytes; });
  if (known != here.end()) {
    std::rotate(known, known + 1, here.end());
  } else {
    here.push_back({stack, bytes, 0, 0});
  }
  here.back().end = std::max(here.back().end, range.end);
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

AddressRange Mappings::range_of(Identity object, const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto found = open_.find({object.call_number, reinterpret_cast<std::uintptr_t>(pointer)});
  if (found == open_.end()) return {};
  return {found->first.second, std::ranges::max(found->second, {}, &Alike::end).end};
}

void Mappings::abandon(const ledger::ObjectRecord& object, bool owns_memory) {
  const std::lock_guard lock(mutex_);
  for (auto here = open_.lower_bound({object.call_number, 0});
       here != open_.end() && here->first.first == object.call_number; here = open_.erase(here)) {
    const std::uintptr_t address = here->first.second;
    for (const Alike& alike : here->second) {
      auto& stack = ledger_.at<StackRecord>(alike.stack);
      stack.abandoned_mappings += {alike.count, alike.count * alike.bytes};
      stack.abandoned_by = object.last_release;
      if (!owns_memory) continue;
      // A transfer through the pointer of an older abandoned mapping goes unreported.
      constexpr std::size_t most_dangling = 64;
      if (dangling_.size() == most_dangling) dangling_.pop_back();
      dangling_.push_front(
          {{address, alike.end}, object.type, object.stack, alike.stack, object.last_release});
      any_dangling_ = true;
    }
  }
}

CLLEAK_SIDE_PATH std::optional<Mappings::Dangling> Mappings::dangling_at(std::uintptr_t address) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(
      dangling_, [&](const Dangling& pointer) { return pointer.range.contains(address); });
  return found != dangling_.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace clleak::layer
