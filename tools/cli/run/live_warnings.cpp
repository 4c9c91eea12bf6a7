#include "tools/cli/run/live_warnings.hpp"

#include <stdexcept>

#include "common/ledger/run_protocol.hpp"
#include "common/platform/terminal.hpp"
#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/findings/audit_report.hpp"
#include "tools/cli/read/ledger_file.hpp"
#include "tools/cli/read/ledger_reader.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak {
namespace {

// A warning has one stack, and it takes the other paths to tell which of its frames are wrappers.
// So this gives the stacks that a report would show now, by their paths.
std::map<std::string, Stack> stacks_with_wrappers(const Audit& audit) {
  std::map<std::string, Stack> stacks;
  for (const auto& findings : {findings_in(audit, {}), live_by_site(audit, 0)}) {
    for (const Finding& finding : findings) {
      for (const Part& part : finding.parts) {
        for (const Related* path : part.causes())
          stacks.try_emplace(path->call + path_key(path->stack), path->stack);
      }
    }
  }
  return stacks;
}

}  // namespace

LiveWarnings::LiveWarnings(const Options& options)
    : options_(options), painter_(painter_for(options.color, shows_color(standard_error))) {
  options_.debuginfod = false;  // the launcher passes no signal on while it downloads
}

void LiveWarnings::say_new(const std::string& ledger) {
  try {
    if (LedgerFile(ledger).header().warning_count > said_[ledger]) read_and_say(ledger);
  } catch (const std::runtime_error&) {
    // It may be only half made. If it is damaged, the report will say so.
  }
}

void LiveWarnings::read_and_say(const std::string& ledger) {
  const Snapshot snapshot = read_totals(ledger);
  CallPaths paths{DebugFiles(options_)};
  const Audit audit{{&snapshot, 1}, options_, paths};
  std::map<std::string, Stack> stacks = stacks_with_wrappers(audit);
  for (std::size_t& said = said_[ledger]; said < snapshot.warnings.size(); ++said) {
    const LiveWarning& warning = snapshot.warnings[said];
    if (warning.message.empty()) continue;
    const Stack own = past_libraries(audit.stack(0, warning.stack));
    const Stack& stack =
        stacks.try_emplace(snapshot.stacks[warning.stack].call + path_key(own), own).first->second;
    write_all(standard_error,
              "clleak: " + painter_.paint(warning.message, style_of(Severity::warning)) +
                  report_hint(snapshot.process.pid) + "\n" +
                  (stack.empty() ? "" : painter_.lines(painter_.where(stack))));
  }
}

}  // namespace clleak
