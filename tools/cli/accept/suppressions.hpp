// Suppression files. docs/accepting.md describes them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/report/report.hpp"

namespace clleak {

struct Rule {
  RuleUse use;
  std::string kind;  // "*" for any
  // Several are a chain: the call, its site and then each caller.
  std::vector<std::string> patterns;

  [[nodiscard]] bool matches(const std::string& finding_kind, const Related& path) const;
};

// A substring, in which * stands for anything, and ^ and $ for the two ends.
bool pattern_matches(std::string_view pattern, std::string_view text);

// Throws std::runtime_error that names the file and the line.
std::vector<Rule> parse_rules(std::string_view text, const std::string& file);

// A file whose rules accept the report's findings, and as little else as they can.
std::string rules_for(const Report& report);

}  // namespace clleak
