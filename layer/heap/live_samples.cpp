#include "layer/heap/live_samples.hpp"

#include <algorithm>
#include <utility>

namespace clleak::layer {

void LiveSamples::add_block(std::uintptr_t start, HeapSample sample) {
  if (blocks_.insert_or_assign(start, std::move(sample)).second) marks_.add(start);
}

void LiveSamples::remove_block(std::uintptr_t start) {
  if (blocks_.erase(start) != 0) marks_.remove(start);
}

// The first mapping that ends after the address.
LiveSamples::Mappings::iterator LiveSamples::first_past(std::uintptr_t address) {
  const auto next = mappings_.upper_bound(address);
  if (next == mappings_.begin()) return next;
  const auto before = std::prev(next);
  return before->first + before->second.bytes > address ? before : next;
}

// Afterwards no mapping reaches across the address. Returns the first from there on.
LiveSamples::Mappings::iterator LiveSamples::split_at(std::uintptr_t address) {
  const auto found = first_past(address);
  if (found == mappings_.end() || found->first >= address) return found;
  HeapSample& lower = found->second;
  lower.readings = 0;  // so that both parts are measured again
  HeapSample upper = lower;
  lower.bytes = address - found->first;
  upper.bytes -= lower.bytes;
  return mappings_.emplace(address, std::move(upper)).first;
}

void LiveSamples::add_mapping(AddressRange range, HeapSample sample) {
  remove_mappings(range);
  sample.bytes = range.bytes();
  if (!range.empty()) mappings_.emplace(range.start, std::move(sample));
}

heap::Mapped LiveSamples::remove_mappings(AddressRange range) {
  if (range.empty()) return heap::Mapped::other;
  const auto end = split_at(range.end);
  const auto first = split_at(range.start);
  heap::Mapped content = heap::Mapped::other;
  if (first != end && first->first == range.start)
    content = first->second.site ? heap::Mapped::writable : heap::Mapped::reserved;
  mappings_.erase(first, end);
  return content;
}

bool LiveSamples::has_reserved(AddressRange range) {
  return !range.empty() && std::any_of(first_past(range.start), mappings_.lower_bound(range.end),
                                       [](const auto& entry) { return !entry.second.site; });
}

void LiveSamples::open_reserved(AddressRange range, const HeapSample& like) {
  const auto end = split_at(range.end);
  for (auto entry = split_at(range.start); entry != end; ++entry) {
    HeapSample& mapping = entry->second;
    if (mapping.site) continue;
    const std::uint64_t bytes = mapping.bytes;
    mapping = like;
    mapping.bytes = bytes;
  }
}

}  // namespace clleak::layer
