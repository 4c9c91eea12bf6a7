#include "layer/objects/host_buffers.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <utility>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

HostBuffers::Key HostBuffers::key_of(const Buffer& buffer) {
  return {std::bit_width(buffer.range.bytes()), buffer.range.start, buffer.object.call_number};
}

template <class Accept>
const HostBuffers::Buffer* HostBuffers::find_used(AddressRange range, Accept accept) const {
  for (auto first = used_.begin(); first != used_.end();) {
    const int width = std::get<0>(first->first);
    const std::uint64_t longest = UINT64_MAX >> (64 - width);
    const auto end = used_.lower_bound({width, range.end, 0});
    auto near = used_.lower_bound({width, range.start - std::min(range.start, longest), 0});
    for (; near != end; ++near) {
      if (near->second->range.overlaps(range) && accept(*near->second)) return near->second;
    }
    first = used_.lower_bound({width + 1, 0, 0});
  }
  return nullptr;
}

CLLEAK_SIDE_PATH void HostBuffers::add(Identity object, Index stack, AddressRange range) {
  if (range.empty()) return;
  const std::lock_guard lock(mutex_);
  buffers_.emplace(object.call_number, Buffer{object, stack, range});
  any_ = true;
}

void HostBuffers::remove(std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  if (const auto node = buffers_.extract(call_number)) used_.erase(key_of(node.mapped()));
  any_ = !buffers_.empty();
}

CLLEAK_SIDE_PATH void HostBuffers::note_first_use(std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(call_number);
  if (found == buffers_.end() || std::exchange(found->second.is_used, true)) return;
  const Buffer& buffer = found->second;
  // One whose release is under way in another thread may have given up its memory already.
  const Buffer* other = find_used(buffer.range, [&](const Buffer& candidate) {
    return objects_.with_record(candidate.object.handle, [&](const ObjectRecord& record, Index) {
      return record.call_number == candidate.object.call_number && record.references > 0;
    });
  });
  used_.emplace(key_of(buffer), &buffer);
  if (other == nullptr) return;
  faults_.add({.reason = ledger::Reason::overlap,
               .type = buffer.object.handle.type,
               .stack = buffer.stack,
               .created = other->stack},
              buffer.range.bytes());
}

std::optional<AddressRange> HostBuffers::used_range_of(std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(call_number);
  if (found == buffers_.end() || !found->second.is_used) return {};
  return found->second.range;
}

bool HostBuffers::is_used(AddressRange range) {
  if (!any()) return false;
  const std::lock_guard lock(mutex_);
  return find_used(range, [](const Buffer&) { return true; }) != nullptr;
}

}  // namespace clleak::layer
