#include <set>

#include "tools/cli/analysis/acceptance.hpp"
#include "tools/cli/analysis/grouping.hpp"
#include "tools/cli/analysis/sites.hpp"
#include "tools/cli/read/input_file.hpp"
#include "tools/cli/read/saved_report.hpp"
#include "tools/cli/symbols/debug_files.hpp"

namespace clleak {

Acceptance Acceptance::from(const Options& options) {
  Acceptance acceptance{{}, options.baseline, {}, options.leaks};
  std::set<std::string> files;
  for (const std::string& file : options.suppressions) {
    if (!files.insert(file).second) continue;
    InputFile input(file, rules_limit);
    for (Rule& rule : parse_rules(input.whole(), file)) acceptance.rules.push_back(std::move(rule));
  }
  DebugFiles::check(options);
  if (!options.baseline.empty()) {
    acceptance.baseline = ungrouped(read_saved_report(options.baseline));
    refine_stacks(*acceptance.baseline, options);  // or its frames would lack the run's new names
  }
  return acceptance;
}

}  // namespace clleak
