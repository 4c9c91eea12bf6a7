#include "tools/cli/output/hints.hpp"

#include <algorithm>
#include <set>

#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/symbols/bindings.hpp"

namespace clleak {
namespace {

bool is_unnamed_generated_code(const Frame& frame) {
  return frame.is_generated() && frame.function.empty();
}

}  // namespace

std::vector<std::string> hints_for_missing_lines(const std::vector<const Finding*>& findings) {
  std::set<std::string> modules;
  bool lacks_python_lines = false;
  bool lacks_perf_map = false;
  for (const Finding* finding : findings) {
    for (const Related& path : finding->related) {
      lacks_python_lines = lacks_python_lines || std::ranges::any_of(path.stack, is_running_python);
      lacks_perf_map = lacks_perf_map || std::ranges::any_of(path.stack, is_unnamed_generated_code);
    }
    const Stack& stack = finding->stack_to_change();
    if (stack.empty()) continue;
    const Frame& site = stack[site_index(stack)];
    if (site.file.empty() && !site.is_generated() && !is_interpreter(site.module))
      modules.insert(site.module);
  }

  std::vector<std::string> hints;
  if (!modules.empty()) {
    hints.push_back("no line numbers for " + listed({modules.begin(), modules.end()}) +
                    ": build with -g, or pass --debug-dir with the debug files");
  }
  if (lacks_python_lines) {
    hints.emplace_back(
        "a call that lets go of the GIL, such as a transfer, has no Python line; --python-lines "
        "all finds it");
  }
  if (lacks_perf_map) {
    hints.emplace_back(
        "generated code gets names from /tmp/perf-PID.map; for Java, add "
        "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer");
  }
  return hints;
}

}  // namespace clleak
