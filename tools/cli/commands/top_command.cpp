// clleak top: a live view, or with no terminal one snapshot.
#include "common/platform/processes.hpp"
#include "common/platform/terminal.hpp"
#include "tools/cli/commands/commands.hpp"

#include "tools/cli/output/outputs.hpp"
#include "tools/cli/output/painter.hpp"
#include "tools/cli/top/screen.hpp"

namespace clleak {

int top_command(const CommandLine& line) {
  const std::optional<int> pid =
      line.operands.empty() ? std::nullopt : as_pid(line.operands.front());
  Watch watch(pid, line.options);
  PageOptions options;
  options.unicode = use_locale_and_check_utf8();
  const std::string if_empty =
      pid ? "Process " + std::to_string(*pid) + " has ended, and has been reported."
          : "None of your processes is being audited. Start one with: clleak program";
  if (run_screen(watch, options, painter_for(line.options.color, true).color, if_empty)) return 0;

  std::vector<LiveProcess> processes = watch.read();
  std::string text =
      processes.empty() ? if_empty + "\n" : "Rates are averages since each process started.\n\n";
  for (const Line& row : lay_out(processes, options))
    text += row.text.substr(0, row.text.find_last_not_of(' ') + 1) + '\n';
  print(text);
  return 0;
}

}  // namespace clleak
