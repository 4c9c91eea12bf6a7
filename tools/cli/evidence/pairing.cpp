#include "tools/cli/evidence/pairing.hpp"

#include <algorithm>

namespace clleak {

Calls unpaired(ReferenceHistory history, const Similarity& similarity) {
  struct Match {
    std::tuple<std::size_t, bool, bool, std::uint64_t> merit;
    std::uint64_t* acquired;
    std::uint64_t* released;
  };
  std::vector<Match> matches;
  for (auto& [retainer, acquired] : history.acquired) {
    const bool is_creation = &acquired == &history.acquired.front().second;
    for (auto& [releaser, released] : history.released) {
      // Equal counts come before the creation, or it would take a release from a balanced loop.
      matches.push_back(
          {{similarity(retainer, releaser), acquired == released, is_creation, acquired},
           &acquired,
           &released});
    }
  }
  std::ranges::stable_sort(matches, std::greater(), &Match::merit);
  for (const Match& match : matches) {
    const std::uint64_t pairs = std::min(*match.acquired, *match.released);
    *match.acquired -= pairs;
    *match.released -= pairs;
  }
  return std::move(history.acquired);
}

}  // namespace clleak
