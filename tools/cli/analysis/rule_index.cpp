#include "tools/cli/analysis/rule_index.hpp"

#include <algorithm>
#include <unordered_map>

namespace clleak {

RuleIndex::RuleIndex(std::span<const Rule> rules)
    : rules_(rules), ending_at_(root_of_chains + 1), patterns_(build_trie()) {}

// Returns the distinct patterns.
std::vector<std::string_view> RuleIndex::build_trie() {
  std::vector<std::string_view> patterns;
  std::unordered_map<std::string_view, std::size_t> positions;
  for (std::size_t position = 0; position < rules_.size(); ++position) {
    const Rule& rule = rules_[position];
    Node node = rule.patterns.size() > 1 ? root_of_chains : root_of_single_patterns;
    for (const std::string& pattern : rule.patterns) {
      const auto [known, is_new] = positions.try_emplace(pattern, patterns.size());
      if (is_new) patterns.emplace_back(pattern);
      node = edges_.try_emplace({node, known->second}, ending_at_.size()).first->second;
      if (node == ending_at_.size()) ending_at_.emplace_back();
    }
    const auto has_its_kind = [&](std::size_t other) { return rules_[other].kind == rule.kind; };
    if (std::ranges::none_of(ending_at_[node], has_its_kind)) ending_at_[node].push_back(position);
  }
  if (positions.contains("*")) star_ = {positions.at("*")};
  return patterns;
}

std::vector<std::size_t> RuleIndex::patterns_matching(const Frame& frame) {
  std::vector<std::size_t> found = star_;
  for (const std::string& name : names_of(frame)) {
    const std::vector<std::size_t>& more = patterns_.matching(name);
    found.insert(found.end(), more.begin(), more.end());
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::vector<std::size_t> RuleIndex::patterns_matching_all(const std::vector<std::string>& kernels) {
  if (kernels.empty()) return {};
  std::vector<std::size_t> found = patterns_.matching(kernels.front());
  for (const std::string& kernel : kernels) {
    const std::vector<std::size_t>& own = patterns_.matching(kernel);
    std::erase_if(found,
                  [&](std::size_t pattern) { return !std::ranges::binary_search(own, pattern); });
  }
  return found;
}

std::vector<RuleIndex::Node> RuleIndex::step(const std::vector<Node>& from,
                                             const std::vector<std::size_t>& patterns) {
  std::vector<Node> to;
  for (const Node node : from) {
    for (const std::size_t pattern : patterns) {
      if (const auto edge = edges_.find({node, pattern}); edge != edges_.end())
        to.push_back(edge->second);
    }
  }
  return to;
}

std::optional<std::size_t> RuleIndex::first_match(const OpenEnum<Kind>& kind, const Related& path,
                                                  const std::string& program) {
  std::size_t first = rules_.size();
  const auto reach = [&](const std::vector<Node>& nodes, bool for_any_kind = true) {
    for (const Node node : nodes) {
      for (const std::size_t rule : ending_at_[node]) {
        if (rules_[rule].kind ? kind == *rules_[rule].kind : for_any_kind)
          first = std::min(first, rule);
      }
    }
  };
  reach(step({root_of_single_patterns}, star_));
  reach(step({root_of_single_patterns}, patterns_matching_all(path.kernels)));
  // A finding about a whole process has no call. A rule for any kind is about frames, and so does
  // not reach it this way.
  if (is_about_program(kind, path))
    reach(step({root_of_single_patterns}, patterns_.matching(program)), false);

  std::vector<Node> chains = step({root_of_chains}, patterns_.matching(path.call));
  const std::size_t start = path_start(path.stack);
  for (std::size_t index = 0; index < path.stack.size(); ++index) {
    const std::vector<std::size_t> patterns = patterns_matching(path.stack[index]);
    reach(step({root_of_single_patterns}, patterns));
    if (index < start) continue;
    chains = step(chains, patterns);
    reach(chains);
  }
  return first < rules_.size() ? std::optional(first) : std::nullopt;
}

std::map<std::size_t, std::uint64_t> RuleIndex::hits_of(const Part& part,
                                                        const std::string& program) {
  std::map<std::size_t, std::uint64_t> hits;
  for (const Related* path : part.causes()) {
    const std::optional<std::size_t> rule = first_match(part.kind, *path, program);
    if (!rule) return {};
    hits[*rule] += std::max<std::uint64_t>(path->count, 1);
  }
  return hits;
}

}  // namespace clleak
