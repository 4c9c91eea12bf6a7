#include "tools/cli/output/hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <this_system/traits.hpp>

#include "common/ledger/layout.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/symbols/bindings.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak {
namespace {

bool needs_perf_map(const Frame& frame) {
  return this_system::has_perf_maps && frame.is_generated() && frame.function.empty();
}

}  // namespace

std::vector<std::string> hints_for_missing_lines(const std::vector<const Finding*>& findings) {
  std::set<std::string> modules;
  bool lacks_python_lines = false;
  bool lacks_perf_map = false;
  std::set<std::string> java_sites;
  for (const Finding* finding : findings) {
    for (const Related& path : finding->related) {
      lacks_python_lines = lacks_python_lines || std::ranges::any_of(path.stack, is_running_python);
      lacks_perf_map = lacks_perf_map || std::ranges::any_of(path.stack, needs_perf_map);
    }
    const Stack& stack = finding->stack_to_change();
    if (stack.empty()) continue;
    const Frame& site = stack[site_index(stack)];
    if (site.is_java() && site.line == 0) java_sites.insert(site.function);
    // A library that is not installed may well be the user's own.
    const Frame& inner = stack[path_start(stack)];
    for (const Frame* frame : {&site, is_installed(inner) ? &site : &inner}) {
      if (frame->file.empty() && !frame->is_generated() && !frame->is_java() &&
          !is_interpreter(frame->module))
        modules.insert(frame->module);
    }
  }

  std::vector<std::string> hints;
  if (!modules.empty()) {
    hints.push_back("no line numbers for " + listed({modules.begin(), modules.end()}) +
                    ": build with -g, or pass --debug-dir with the debug files");
  }
  if (lacks_python_lines) {
    hints.emplace_back(
        "on a Python that clleak does not know, a call that lets go of the GIL has no line; "
        "--python-lines all finds it");
  }
  if (java_sites.erase(std::string(ledger::critical_java_call)) > 0)
    hints.emplace_back("a critical call has no Java line; link it without Linker.Option.critical");
  if (java_sites.erase(std::string(ledger::unread_java)) > 0) {
    hints.emplace_back(
        "this JVM does not tell a critical call from others, so its lines were not read; if the "
        "program makes none, pass --java-lines all");
  }
  if (!java_sites.empty())
    hints.emplace_back("some Java classes have no line numbers: use javac -g");
  if (lacks_perf_map) {
    hints.emplace_back(
        "generated code gets names from /tmp/perf-PID.map; for Java under --java-lines no, add "
        "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer");
  }
  return hints;
}

std::optional<std::string> hint_for_debugger(const std::vector<const Finding*>& findings,
                                             const Report& report) {
  for (const Finding* finding : findings) {
    if (finding->kind != Kind::leak || finding->serials.empty() || finding->parts.empty() ||
        finding->parts.front().processes.empty())
      continue;
    const Process& process = report.processes[finding->parts.front().processes.front()];
    return fmt::format("to stop at the first leak's creation, run: clleak --break-at {} gdb {}{}",
                       finding->serials.front(), process.command.size() > 1 ? "--args " : "",
                       command_to_type(process));
  }
  return {};
}

}  // namespace clleak
