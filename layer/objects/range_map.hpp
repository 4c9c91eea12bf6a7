#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <tuple>

#include "common/platform/address_range.hpp"

namespace clleak::layer {

// Values by ranges of addresses, which may overlap. An `id` tells those with the same range apart.
// The caller provides the lock.
template <class Value>
class RangeMap {
 public:
  [[nodiscard]] std::size_t size() const { return values_.size(); }

  void add(AddressRange range, std::uint64_t id, const Value& value) {
    if (!range.empty()) values_.emplace(key_of(range, id), value);
  }
  void erase(AddressRange range, std::uint64_t id) { values_.erase(key_of(range, id)); }
  // Null if there is none.
  Value* find_exact(AddressRange range, std::uint64_t id) {
    const auto entry = values_.find(key_of(range, id));
    return entry != values_.end() ? &entry->second : nullptr;
  }

  // These two look only at the values that overlap the range. The first gives null for none.
  const Value* find(AddressRange range, auto accept) {
    auto entry = next_in(range, values_.begin());
    while (entry != values_.end() && !accept(entry->second)) entry = next_in(range, ++entry);
    return entry != values_.end() ? &entry->second : nullptr;
  }
  void erase_if(AddressRange range, auto select) {
    for (auto entry = values_.begin(); (entry = next_in(range, entry)) != values_.end();)
      entry = select(entry->second) ? values_.erase(entry) : std::next(entry);
  }

 private:
  // The bit width of the size comes first. Among ranges of like size, those that reach an address
  // start shortly before it, so a search can jump over the others.
  using Key = std::tuple<int, std::uintptr_t, std::uintptr_t, std::uint64_t>;
  using Iterator = typename std::map<Key, Value>::iterator;

  static Key key_of(AddressRange range, std::uint64_t id) {
    return {std::bit_width(range.bytes()), range.start, range.end, id};
  }

  Iterator next_in(AddressRange range, Iterator entry) {
    while (entry != values_.end()) {
      const auto [width, start, end, id] = entry->first;
      if (range.overlaps({start, end})) break;
      const std::uint64_t longest = UINT64_MAX >> (64 - width);
      const std::uintptr_t earliest = std::max(start, range.start - std::min(range.start, longest));
      entry = values_.lower_bound(start < range.end ? Key{width, earliest, range.start + 1, 0}
                                                    : Key{width + 1, 0, 0, 0});
    }
    return entry;
  }

  std::map<Key, Value> values_;
};

}  // namespace clleak::layer
