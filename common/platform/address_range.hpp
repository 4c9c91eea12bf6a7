#pragma once

#include <cstdint>

namespace clleak {

struct AddressRange {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;

  static AddressRange at(const void* pointer, std::uint64_t bytes) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    return {address, address + bytes};
  }

  [[nodiscard]] std::uint64_t bytes() const { return end - start; }
  [[nodiscard]] bool empty() const { return end <= start; }
  [[nodiscard]] bool contains(std::uintptr_t address) const {
    return start <= address && address < end;
  }
  [[nodiscard]] bool covers(const AddressRange& other) const {
    return start <= other.start && other.end <= end;
  }
  [[nodiscard]] bool overlaps(const AddressRange& other) const {
    return start < other.end && other.start < end;
  }
  bool operator==(const AddressRange&) const = default;
};

inline constexpr AddressRange all_addresses{0, UINTPTR_MAX};

}  // namespace clleak
