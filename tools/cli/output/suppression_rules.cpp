#include "tools/cli/output/suppression_rules.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <span>

#include "common/text/printable.hpp"
#include "tools/cli/analysis/absorb.hpp"
#include "tools/cli/analysis/causes.hpp"
#include "tools/cli/analysis/suppressions.hpp"
#include "tools/cli/output/explanation.hpp"

namespace clleak {
namespace {

// What a rule cannot spell becomes a *.
std::string pattern_for(const Frame& frame) {
  std::string name = !frame.function.empty() ? frame.function : frame.module;
  if (name.empty()) return "*";
  const bool is_plain = printable(name) == name;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool is_odd = !is_plain && std::isprint(static_cast<unsigned char>(name[i])) == 0;
    if (is_odd || (name[i] == ' ' && (name[i + 1] == '#' || name[i + 1] == '<'))) name[i] = '*';
  }
  return "^" + name + "$";
}

std::string rule_for(const Finding& finding, const Related& path, std::size_t num_callers) {
  // Enough to tell one caller from another, and few enough to outlast changes further out.
  constexpr std::size_t most_frames = 4;
  const auto frames = std::span(path.stack).subspan(site_index(path.stack));
  if (frames.empty()) return finding.kind.name() + ":*";
  const bool is_name =
      !path.call.empty() && std::ranges::all_of(path.call, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_';
      });
  std::string rule = finding.kind.name() + ":" + (is_name ? path.call : "*");
  for (const Frame& frame : frames.first(std::min({frames.size(), most_frames, num_callers})))
    rule.append(chain_link).append(pattern_for(frame));
  return rule;
}

}  // namespace

std::string rules_for(const Report& report) {
  std::string text = "# For clleak --suppressions. Each rule is kind:call < site < caller < ...\n";
  std::set<std::string> written;
  const auto add_rules = [&](const Finding& finding) {
    std::string rules;
    for (const Related& path : whole_causes(finding)) {
      const std::string rule =
          rule_for(finding, path, static_cast<std::size_t>(report.num_callers));
      if (written.insert(rule).second) rules += rule + '\n';
    }
    if (!rules.empty()) text += "\n# " + printable(explain(finding).summary) + '\n' + rules;
  };
  for (const Finding& finding : report.findings) add_rules(finding);
  for (const Finding* growth : growth_beyond_its_leak(report)) add_rules(*growth);
  return text;
}

}  // namespace clleak
