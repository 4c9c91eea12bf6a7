#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/cli/evidence/pairing.hpp"
#include "tools/cli/evidence/referenced_objects.hpp"

namespace clleak {

// Shows who retained and released leaked objects, and which of those calls has no partner.
class Suspects {
 public:
  explicit Suspects(const Audit& audit);

  // Adds the related stacks to each part whose objects were ever retained.
  void add_to(ReferencedAtSite& site);

 private:
  struct Histories {
    std::map<ReferenceHistory, std::uint64_t> objects;  // how many have each
    bool cut = false;
  };

  const std::vector<std::size_t>& callers_of(StackOfProcess stack);
  std::size_t similarity(std::size_t process, ledger::Index one, ledger::Index other);

  const Audit& audit_;
  std::map<ObjectOrigin, Histories> by_origin_;
  std::map<std::string, std::size_t> caller_numbers_;
  std::map<StackOfProcess, std::vector<std::size_t>> callers_;  // sorted
};

}  // namespace clleak
