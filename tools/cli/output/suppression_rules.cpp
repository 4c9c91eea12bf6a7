#include "tools/cli/output/suppression_rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <vector>

#include "common/text/printable.hpp"
#include "tools/cli/analysis/absorb.hpp"
#include "tools/cli/analysis/suppressions.hpp"
#include "tools/cli/findings/explanation.hpp"

namespace clleak {
namespace {

// What a rule cannot spell becomes a *. With nothing left that it can spell, it is a bare *.
std::string pattern_for(std::string name) {
  const bool is_plain = printable(name) == name;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool is_odd = !is_plain && std::isprint(static_cast<unsigned char>(name[i])) == 0;
    if (is_odd || (name[i] == ' ' && (name[i + 1] == '#' || name[i + 1] == '<'))) name[i] = '*';
  }
  return name.find_first_not_of("^*$") == std::string::npos ? "*" : "^" + name + "$";
}

// The call, the wrappers, the site and up to three callers. It has no line numbers, so that the
// rule outlasts edits. Empty if none of those frames has a name.
std::string chain_for(const Related& path, std::size_t num_callers) {
  // Enough to tell one caller from another, and few enough to outlast changes further out.
  constexpr std::size_t most_frames = 4;
  const std::size_t end =
      std::min(path.stack.size(), site_index(path.stack) + std::min(most_frames, num_callers));
  std::vector<std::string> patterns;
  for (std::size_t index = path_start(path.stack); index < end; ++index) {
    const Frame& frame = path.stack[index];
    patterns.push_back(pattern_for(!frame.function.empty() ? frame.function : frame.module));
  }
  while (!patterns.empty() && patterns.back() == "*") patterns.pop_back();
  if (patterns.empty()) return {};
  const bool is_name =
      !path.call.empty() && std::ranges::all_of(path.call, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_';
      });
  return fmt::format("{}{}{}", is_name ? path.call : "*", chain_link,
                     fmt::join(patterns, chain_link));
}

// Empty if there is nothing to name. A rule of wildcards would hide the findings of every program.
std::string rule_for(const Part& part, const Related& path, const Report& report) {
  std::string patterns = chain_for(path, static_cast<std::size_t>(report.num_callers));
  if (patterns.empty() && path.kernels.size() == 1) patterns = pattern_for(path.kernels.front());
  if (is_about_program(part.kind, path)) patterns = pattern_for(report.program_of(part));
  return patterns.empty() || patterns == "*" ? "" : part.kind.name() + ":" + patterns;
}

}  // namespace

GeneratedRules rules_for(const Report& report) {
  GeneratedRules result{
      "# For clleak --suppressions. Each rule is kind:call < frame < caller < ...\n"};
  std::set<std::string> written;
  const auto add_rules = [&](const Finding& finding) {
    std::string rules;
    bool lacks_one = false;
    for (const Part& part : finding.parts) {
      for (const Related* path : part.causes()) {
        const std::string rule = rule_for(part, *path, report);
        lacks_one = lacks_one || rule.empty();
        if (!rule.empty() && written.insert(rule).second) rules += rule + '\n';
      }
    }
    if (lacks_one) {
      ++result.findings_without_rule;
      rules +=
          "# warning: a path has no name to match, so it has no rule; a baseline can accept it\n";
    }
    if (!rules.empty()) result.text += "\n# " + printable(explain(finding).summary) + '\n' + rules;
  };
  for (const Finding& finding : report.findings) add_rules(finding);
  for (const auto& [leak, growth] : growth_beyond_leaks(report)) add_rules(*growth);
  // Once its explanation is accepted, a crash is a finding of its own.
  for (const Finding& finding : report.absorbed) {
    if (finding.kind == Kind::crash) add_rules(finding);
  }
  return result;
}

}  // namespace clleak
