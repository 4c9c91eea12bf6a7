// The objects that a process still referenced when it ended.
#pragma once

#include <map>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

// The objects of one type that one stack created, for one kernel if any.
struct ObjectOrigin {
  ledger::Index stack = 0;
  ledger::Index kernel_name = 0;
  ObjectType type{};

  static ObjectOrigin of(const ledger::ObjectRecord& object) {
    return {object.stack, object.kernel_name, object.type};
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 misreads <=>
  std::strong_ordering operator<=>(const ObjectOrigin&) const = default;
};

// `by_failure` is the same audit past the wrappers of failed calls.
std::map<ObjectOrigin, Part> referenced_objects(const Audit& audit, const Audit& by_failure,
                                                std::size_t process);

// An enqueue that asks for no event does not show who should release one, so it is not enough to
// have nothing left.
inline bool has_released_all(const ledger::StackRecord& stack) {
  return stack.created.count > 0 && stack.live().count == 0;
}

}  // namespace clleak
