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

// A rule that a report has recorded. Nothing if this release cannot read it.
std::optional<Rule> recorded_rule(const RuleUse& use);

}  // namespace clleak
