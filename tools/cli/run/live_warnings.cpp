#include "tools/cli/run/live_warnings.hpp"

#include <stdexcept>

#include "common/ledger/run_protocol.hpp"
#include "common/platform/terminal.hpp"
#include "tools/cli/read/ledger_file.hpp"
#include "tools/cli/read/ledger_reader.hpp"
#include "tools/cli/symbols/call_paths.hpp"

namespace clleak {

LiveWarnings::LiveWarnings(Color color)
    : painter_(painter_for(color, is_terminal(standard_error))) {}

void LiveWarnings::say_new(const std::string& ledger) {
  try {
    if (LedgerFile(ledger).header().warning_count > said_[ledger]) read_and_say(ledger);
  } catch (const std::runtime_error&) {
    // It may be only half made. If it is damaged, the report will say so.
  }
}

void LiveWarnings::read_and_say(const std::string& ledger) {
  const Snapshot snapshot = read_warnings(ledger);
  CallPaths paths;
  for (std::size_t& said = said_[ledger]; said < snapshot.warnings.size(); ++said) {
    const LiveWarning& warning = snapshot.warnings[said];
    if (warning.message.empty()) continue;
    const Stack& stack = paths.of(snapshot, warning.stack);
    write_all(standard_error,
              "clleak: " + painter_.paint(warning.message, style_of(Severity::warning)) +
                  report_hint(snapshot.process.pid) + "\n" +
                  (stack.empty() ? "" : painter_.where(stack)));
  }
}

}  // namespace clleak
