// Pairs an object's releases with its creation and retains. docs/findings.md gives the rule.
#pragma once

#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "common/ledger/layout.hpp"

namespace clleak {

// Each stack, and how often it made the call.
using Calls = std::vector<std::pair<ledger::Index, std::uint64_t>>;

struct ReferenceHistory {
  Calls acquired;  // the creation first, then the retains
  Calls released;

  bool operator<(const ReferenceHistory& other) const {
    return std::tie(acquired, released) < std::tie(other.acquired, other.released);
  }
};

// How much two stacks have in common.
using Similarity = std::function<std::size_t(ledger::Index, ledger::Index)>;

// `acquired`, less what the releases account for.
Calls unpaired(ReferenceHistory history, const Similarity& similarity);

}  // namespace clleak
