// The objects that a process still referenced when it ended, grouped by call site.
#pragma once

#include <initializer_list>
#include <vector>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

// The objects that one stack of one process created, for one kernel if any.
struct ObjectOrigin {
  std::size_t process = 0;
  ledger::Index stack = 0;
  ledger::Index kernel_name = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 misreads <=>
  std::strong_ordering operator<=>(const ObjectOrigin&) const = default;
};

struct ReferencedAtSite {
  ObjectType type{};
  std::vector<ObjectOrigin> origins;
  std::vector<Part> parts;  // one for each origin
};

// With the wrappers of the objects that are left in processes that ended in one of those ways.
Audit past_wrappers_of_referenced(const Audit& audit, std::initializer_list<Ending> endings);

// For the processes that ended in one of those ways.
std::vector<ReferencedAtSite> referenced_objects(const Audit& audit,
                                                 std::initializer_list<Ending> endings);

}  // namespace clleak
