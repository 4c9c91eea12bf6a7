#include "tests/support/ways.hpp"

namespace test {

bool can_run_layer_alone() {
  static const bool has_layers =
      occurrences(clleak::read_file("C:/windows/system32/OpenCL.dll"), "OPENCL_LAYERS") > 0;
  return has_layers;
}

// ci/windows.sh has put it into System32, which comes before any folder that a variable can name.
void choose_loader(const Workspace& /*workspace*/, Environment& /*environment*/) {}

// The two commands give what the one gives on Linux.
Result run_with_layer_alone(const Workspace& workspace, const Words& command,
                            const Environment& environment) {
  Subprocess process = workspace.start(command, environment);
  Result result = process.finish();
  const std::string pid = std::to_string(process.pid());
  const std::string hint =
      "clleak: for this process's report and exit status, run: clleak report " + pid + "\n";
  if (const std::size_t at = result.err.find(hint); at != std::string::npos)
    result.err.erase(at, hint.size());
  const Result report = workspace.run({CLLEAK, "report", pid}, environment);
  return {result.status != 0 ? result.status : report.status, result.out + report.out,
          result.err + report.err};
}

Words behind_script(const Words& command) { return scenario("run_and_succeed") + command; }

// Subprocess takes that word out.
Words with_stderr_in_stdout(const Words& command) { return command + Words{"2>&1"}; }

}  // namespace test
