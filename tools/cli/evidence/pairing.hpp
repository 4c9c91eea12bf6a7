// Pairs an object's releases with its creation and retains. What is left over is the suspect.
//
// Each release is paired with the retain, or the creation, whose stack is most like its own. Say
// that `load` creates a buffer, `draw` retains and releases it 100 times, `cache` retains it once,
// and `unload` releases it. The calls in `draw` cancel out. If the stack of `unload` is nearest to
// that of `load`, the retain in `cache` is the suspect. If the creation is left over instead, the
// retains are balanced and the owner's release is missing.
//
// References are interchangeable, so this is a guess. It can be wrong when an object is retained in
// one function and released far from there.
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
