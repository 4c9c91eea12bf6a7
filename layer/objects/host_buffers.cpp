#include "layer/objects/host_buffers.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

bool HostArea::shares_bytes_with(const HostArea& other) const {
  if (row_pitch == 0 || row_pitch != other.row_pitch) return true;
  const std::uint64_t columns_between =
      (other.range.start % row_pitch + row_pitch - range.start % row_pitch) % row_pitch;
  return columns_between < row_bytes || columns_between + other.row_bytes > row_pitch;
}

CLLEAK_SIDE_PATH void HostBuffers::add(Identity object, Index stack, HostArea area,
                                       Access by_kernels) {
  if (area.range.empty()) return;
  const std::lock_guard lock(mutex_);
  buffers_.emplace(object.call_number, Buffer{object, stack, area, by_kernels});
  any_ = true;
}

std::optional<AddressRange> HostBuffers::remove(std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  const auto node = buffers_.extract(call_number);
  any_ = !buffers_.empty();
  if (!node || node.mapped().first_use == 0) return {};
  used_.erase(node.mapped().area.range, call_number);
  return node.mapped().area.range;
}

CLLEAK_SIDE_PATH std::optional<Access> HostBuffers::access_by_kernels(std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(call_number);
  return found != buffers_.end() ? std::optional(found->second.by_kernels) : std::nullopt;
}

std::optional<HostBuffers::Place> HostBuffers::place_of(std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(call_number);
  if (found == buffers_.end()) return {};
  return Place{found->second.area.range, found->second.stack, found->second.object.handle.type};
}

// Returns whether that tells anything new.
bool HostBuffers::note_use(Buffer& buffer, Access access, std::span<const Use> together) {
  const bool is_first = buffer.first_use == 0;
  if (is_first) {
    buffer.first_use = ++first_uses_;
    used_.add(buffer.area.range, buffer.object.call_number, &buffer);
    for (const Use& use : together) buffer.companions.push_back(use.call_number);
  }
  const auto is_absent = [&](std::uint64_t companion) {
    return std::ranges::count(together, companion, &Use::call_number) == 0;
  };
  const bool has_lost_companion = std::erase_if(buffer.companions, is_absent) != 0;
  const bool does_more = access > buffer.access;
  buffer.access = std::max(buffer.access, access);
  return is_first || has_lost_companion || does_more || wants_every_launch();
}

CLLEAK_SIDE_PATH void HostBuffers::note_uses(std::span<const Use> uses) {
  const std::lock_guard lock(mutex_);
  std::vector<Buffer*> changed;
  for (const auto& [call_number, access] : uses) {
    const auto found = buffers_.find(call_number);
    if (found != buffers_.end() && note_use(found->second, access, uses))
      changed.push_back(&found->second);
  }
  for (Buffer* buffer : changed) check(*buffer);
}

CLLEAK_SIDE_PATH void HostBuffers::note_map(Use use) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(use.call_number);
  if (found == buffers_.end()) return;
  Buffer& buffer = found->second;
  if (buffer.first_use == 0) note_use(buffer, Access::reads, {});
  if (use.access != Access::reads) buffer.was_mapped_to_write = true;
  check(buffer);
}

// A command has just used `buffer`.
void HostBuffers::check(Buffer& buffer) {
  // A program may lose thousands over the same memory, and each would be compared with all others.
  int tries_left = 32;
  used_.find(buffer.area.range, [&](Buffer* other) {
    // One whose release is under way in another thread may have given up its memory already.
    if (other != &buffer && buffer.area.shares_bytes_with(other->area) &&
        objects_.still_usable(other->object) != nullptr) {
      if (buffer.was_mapped_to_write) any_shared_map_ = true;
      const bool is_newer = other->first_use < buffer.first_use;
      report(is_newer ? buffer : *other, is_newer ? *other : buffer, other->was_mapped_to_write);
    }
    return --tries_left == 0;
  });
}

void HostBuffers::report(Buffer& newer, const Buffer& older, bool may_be_stale) {
  const auto is_always_with = [](const Buffer& one, const Buffer& other) {
    return std::ranges::count(one.companions, other.object.call_number) != 0;
  };
  const Access access = std::max(newer.access, older.access);
  const bool always_meet = is_always_with(newer, older) && is_always_with(older, newer);
  const bool is_harmless =
      !may_be_stale && (access == Access::reads || (access == Access::may_write && always_meet));
  if (newer.fault && (is_harmless || newer.fault->is_harmless == 0)) return;
  if (newer.fault) faults_.take_back(*newer.fault, newer.area.range.bytes());
  newer.fault = {.reason = ledger::Reason::overlap,
                 .type = newer.object.handle.type,
                 .is_harmless = static_cast<std::uint8_t>(is_harmless),
                 .stack = newer.stack,
                 .created = older.stack};
  faults_.add(*newer.fault, newer.area.range.bytes());
}

bool HostBuffers::is_used(AddressRange range) {
  if (!any()) return false;
  const std::lock_guard lock(mutex_);
  return used_.find(range, [](const Buffer*) { return true; }) != nullptr;
}

}  // namespace clleak::layer
