#include "layer/stacks/recursion.hpp"

#include <algorithm>
#include <bitset>

namespace clleak::layer {
namespace {

std::uint64_t hash_of_frame(const void* address) {
  return mix(0, reinterpret_cast<std::uintptr_t>(address));
}

}  // namespace

bool Recursion::is_recursive(void* address) const {
  return recursive_.find(hash_of_frame(address), [&](void* known) { return known == address; }) !=
         nullptr;
}

std::span<void*> Recursion::fold(std::span<void*> addresses) {
  std::bitset<1024> maybe_seen;
  auto kept_end = addresses.begin();
  for (void* address : addresses) {
    auto seen = maybe_seen[hash_of_frame(address) >> 54U];
    if (seen && std::find(addresses.begin(), kept_end, address) != kept_end) {
      if (!is_recursive(address)) recursive_.add(hash_of_frame(address), address);
      continue;
    }
    seen = true;
    *kept_end++ = address;
  }
  return {addresses.begin(), kept_end};
}

std::vector<void*> Recursion::outline_of(std::span<void* const> addresses) const {
  std::vector<void*> outline;
  outline.reserve(addresses.size() + 1);
  int recursive = 0;
  for (void* address : addresses) {
    if (!is_recursive(address)) {
      outline.push_back(address);
    } else if (++recursive == 1) {
      outline.insert(outline.end(), 2, address);
    }
  }
  if (recursive < 2) outline.clear();
  return outline;
}

bool Recursion::has_room_for(std::uint64_t context, std::span<void* const> addresses) {
  constexpr unsigned most_variants = 64;
  for (void* address : addresses) {
    if (!is_recursive(address)) context = mix(context, reinterpret_cast<std::uintptr_t>(address));
  }
  const std::lock_guard lock(mutex_);
  unsigned& variants = variants_[context];
  if (variants == most_variants) return false;
  ++variants;
  return true;
}

}  // namespace clleak::layer
