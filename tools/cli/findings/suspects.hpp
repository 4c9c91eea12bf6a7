#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/cli/findings/held_objects.hpp"
#include "tools/cli/findings/pairing.hpp"

namespace clleak {

// Shows who retained and released leaked objects, and which of those calls has no partner.
class Suspects {
 public:
  explicit Suspects(const Audit& audit);

  // Adds the related stacks, if any of the site's objects was ever retained.
  void describe(const HeldFromSite& site, Finding& finding);

 private:
  struct Histories {
    std::map<ReferenceHistory, std::uint64_t> objects;  // how many have each
    bool cut = false;
  };
  using StackOfProcess = std::pair<std::size_t, ledger::Index>;

  const std::vector<std::size_t>& callers_of(StackOfProcess stack);
  std::size_t kinship(std::size_t process, ledger::Index one, ledger::Index other);

  const Audit& audit_;
  std::map<std::pair<StackOfProcess, ledger::Index>, Histories> by_creation_;  // and kernel name
  std::map<std::string, std::size_t> caller_numbers_;
  std::map<StackOfProcess, std::vector<std::size_t>> callers_;  // sorted
};

}  // namespace clleak
