// Suppression files. docs/accepting.md describes them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

inline constexpr std::string_view chain_link = " < ";

struct Rule {
  RuleUse use;
  std::optional<Kind> kind;  // nothing for any
  // Several are a chain: the call, the first frame outside the bindings, and then each caller.
  std::vector<std::string> patterns;
};

// Throws std::runtime_error that names the file and the line.
std::vector<Rule> parse_rules(std::string_view text, const std::string& file);

// The rules that a report has recorded, less any that this release cannot read.
std::vector<Rule> recorded_rules(const std::vector<RuleUse>& uses);

// Adds the hits of each to those of the same rule, if that is listed already.
void add_rule_uses(std::vector<RuleUse>& uses, const std::vector<RuleUse>& more);

}  // namespace clleak
