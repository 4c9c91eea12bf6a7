#pragma once

#include <cstdint>

#include "common/ledger/object_words.hpp"
#include "tools/cli/model/open_enum.hpp"

namespace clleak {

using ledger::ObjectType;

template <>
inline constexpr auto enum_names<ObjectType> = [] {
  std::array<std::string_view, ledger::object_type_count> names;
  for (std::size_t type = 0; type < names.size(); ++type)
    names.at(type) = words_for(static_cast<ObjectType>(type)).name;
  return names;
}();

using Object = OpenEnum<ObjectType>;

// Whether it is SVM or USM, which is freed and not released.
inline bool is_pointer(const Object& object) {
  return object.known() && ledger::is_allocation(*object.known());
}

struct ObjectTotal {
  Object object;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  // For ranking. An object with no size of its own still costs the driver about 1 KiB.
  [[nodiscard]] std::uint64_t weight() const { return bytes + count * 1024; }

  void add(const ObjectTotal& more) {
    object = more.object;
    count += more.count;
    bytes += more.bytes;
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 misreads <=>
  std::strong_ordering operator<=>(const ObjectTotal&) const = default;
};

}  // namespace clleak
