#include "layer/objects/device_addresses.hpp"

#include <algorithm>

namespace clleak::layer {

void DeviceAddresses::add(Handle buffer, std::uint64_t start) {
  const ObjectRecord* known = objects_.usable_record_of(buffer);
  if (known == nullptr || known->bytes == 0) return;  // a sub-buffer lies in its parent's range
  Range added{start + known->bytes, {buffer, known->call_number}};

  const std::lock_guard lock(mutex_);
  auto other = by_start_.upper_bound(start);
  if (other != by_start_.begin() && std::prev(other)->second.end > start) --other;
  for (; other != by_start_.end() && other->first < added.end; other = by_start_.erase(other)) {
    if (is_stale(other->second)) continue;
    if (other->second.buffer.call_number != known->call_number) added.buffer = {};
    start = std::min(start, other->first);
    added.end = std::max(added.end, other->second.end);
  }
  by_start_[start] = added;

  if (by_start_.size() <= 2 * size_after_sweep_) return;
  std::erase_if(by_start_, [&](const auto& entry) { return is_stale(entry.second); });
  size_after_sweep_ = by_start_.size();
}

ObjectRecord* DeviceAddresses::buffer_at(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return nullptr;
  const Range& range = std::prev(after)->second;
  return address < range.end ? live_record(range) : nullptr;
}

ObjectRecord* DeviceAddresses::live_record(const Range& range) {
  if (range.buffer.handle.address == nullptr) return nullptr;
  ObjectRecord* known = objects_.usable_record_of(range.buffer.handle);
  return known != nullptr && known->call_number == range.buffer.call_number ? known : nullptr;
}

bool DeviceAddresses::is_stale(const Range& range) {
  return range.buffer.handle.address != nullptr && live_record(range) == nullptr;
}

}  // namespace clleak::layer
