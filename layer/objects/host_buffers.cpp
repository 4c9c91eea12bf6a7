#include "layer/objects/host_buffers.hpp"

#include <utility>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

CLLEAK_SIDE_PATH void HostBuffers::add(Identity object, Index stack, AddressRange range) {
  if (range.empty()) return;
  const std::lock_guard lock(mutex_);
  buffers_.emplace(object.call_number, Buffer{object, stack, range});
  any_ = true;
}

std::optional<AddressRange> HostBuffers::remove(std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  const auto node = buffers_.extract(call_number);
  any_ = !buffers_.empty();
  if (!node || !node.mapped().is_used) return {};
  used_.erase(node.mapped().range, call_number);
  return node.mapped().range;
}

CLLEAK_SIDE_PATH void HostBuffers::note_first_use(std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(call_number);
  if (found == buffers_.end() || std::exchange(found->second.is_used, true)) return;
  const Buffer& buffer = found->second;
  // One whose release is under way in another thread may have given up its memory already.
  const auto* other = used_.find(buffer.range, [&](const Buffer* candidate) {
    return objects_.still_usable(candidate->object) != nullptr;
  });
  used_.add(buffer.range, call_number, &buffer);
  if (other == nullptr) return;
  faults_.add({.reason = ledger::Reason::overlap,
               .type = buffer.object.handle.type,
               .stack = buffer.stack,
               .created = (*other)->stack},
              buffer.range.bytes());
}

bool HostBuffers::is_used(AddressRange range) {
  if (!any()) return false;
  const std::lock_guard lock(mutex_);
  return used_.find(range, [](const Buffer*) { return true; }) != nullptr;
}

}  // namespace clleak::layer
