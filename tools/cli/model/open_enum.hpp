// Enums that have names in the JSON report.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace clleak {

template <class... Names>
constexpr std::array<std::string_view, sizeof...(Names)> name_list(Names... names) {
  return {names...};
}

// Each such enum specialises this with its names, in the order of its enumerators.
template <class Enum>
inline constexpr auto enum_names = nullptr;

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return enum_names<Enum>.at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> value_named(std::string_view name) {
  const auto* found = std::find(enum_names<Enum>.begin(), enum_names<Enum>.end(), name);
  if (found == enum_names<Enum>.end()) return {};
  return static_cast<Enum>(found - enum_names<Enum>.begin());
}

// An enumerator, or the name of one that a later release has added. A report from that release must
// still open, and keep what this one does not understand. Such values sort last.
template <class Enum>
class OpenEnum {
 public:
  OpenEnum() = default;
  OpenEnum(Enum value) : index_(static_cast<std::size_t>(value)) {}

  static OpenEnum named(std::string_view name) {
    if (const std::optional<Enum> known = value_named<Enum>(name)) return *known;
    OpenEnum unknown;
    unknown.index_ = enum_names<Enum>.size();
    unknown.unknown_name_ = name;
    return unknown;
  }

  [[nodiscard]] std::optional<Enum> known() const {
    if (index_ == enum_names<Enum>.size()) return {};
    return static_cast<Enum>(index_);
  }
  [[nodiscard]] std::string name() const {
    return known() ? std::string(name_of(*known())) : unknown_name_;
  }

  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 misreads <=>
  std::strong_ordering operator<=>(const OpenEnum&) const = default;

 private:
  std::size_t index_ = 0;
  std::string unknown_name_;
};

}  // namespace clleak
