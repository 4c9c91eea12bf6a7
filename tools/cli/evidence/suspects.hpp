#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/cli/evidence/pairing.hpp"
#include "tools/cli/evidence/parts.hpp"

namespace clleak {

// The objects of one type that one stack created, for one kernel if any.
struct ObjectOrigin {
  ledger::Index stack = 0;
  ledger::Index kernel_name = 0;
  ObjectType type{};

  static ObjectOrigin of(const ledger::ObjectRecord& object) {
    return {object.stack, object.kernel(), object.type};
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 misreads <=>
  std::strong_ordering operator<=>(const ObjectOrigin&) const = default;
};

// Shows who retained and released leaked objects, and which of those calls has no partner.
class Suspects {
 public:
  Suspects(const Audit& audit, std::size_t process);

  // Adds the related stacks, if the part's objects were ever retained.
  void add_to(Part& part, const ObjectOrigin& origin);

 private:
  struct Histories {
    std::map<ReferenceHistory, std::uint64_t> objects;  // how many have each
    bool cut = false;
  };

  const std::vector<std::size_t>& callers_of(ledger::Index stack);
  std::size_t similarity(ledger::Index one, ledger::Index other);

  const Audit& audit_;
  std::size_t process_;
  std::map<ObjectOrigin, Histories> by_origin_;
  std::map<std::string, std::size_t> caller_numbers_;
  std::map<ledger::Index, std::vector<std::size_t>> callers_;  // sorted
};

}  // namespace clleak
