#pragma once

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tools/cli/analysis/patterns.hpp"
#include "tools/cli/analysis/suppressions.hpp"

namespace clleak {

// Finds the rule that accepts a call path, in a time that does not grow with the number of rules.
class RuleIndex {
 public:
  // The rules must outlive it.
  explicit RuleIndex(std::span<const Rule> rules);

  // The position of the first rule that matches. `program` is the one that has the finding.
  std::optional<std::size_t> first_match(const OpenEnum<Kind>& kind, const Related& path,
                                         const std::string& program = "");

  // The hits that the part gives each rule, by its position. None unless each cause has a rule.
  std::map<std::size_t, std::uint64_t> hits_of(const Part& part, const std::string& program);

 private:
  // The rules form a trie, with a pattern on each edge. A rule ends at the node that its patterns
  // lead to. Rules with one pattern have the first root, and chains have the second.
  using Node = std::size_t;
  static constexpr Node root_of_single_patterns = 0;
  static constexpr Node root_of_chains = 1;

  std::vector<std::string_view> build_trie();
  std::vector<std::size_t> patterns_matching(const Frame& frame);
  std::vector<std::size_t> patterns_matching_all(const std::vector<std::string>& kernels);
  std::vector<Node> step(const std::vector<Node>& from, const std::vector<std::size_t>& patterns);

  std::span<const Rule> rules_;
  std::map<std::pair<Node, std::size_t>, Node> edges_;  // by node and pattern
  std::vector<std::vector<std::size_t>> ending_at_;  // for each node: its first rule of each kind
  // The pattern *, if a rule has it. It also matches no name at all.
  std::vector<std::size_t> star_;
  PatternIndex patterns_;
};

}  // namespace clleak
