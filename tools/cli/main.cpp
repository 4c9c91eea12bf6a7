#include <exception>

#include "common/options/options_variable.hpp"
#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/standard_streams.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/installation.hpp"
#include "tools/cli/doctor/examination.hpp"
#include "tools/cli/output/outputs.hpp"

namespace clleak {
namespace {

int dispatch(const CommandLine& line) {
  switch (line.action) {
    case CommandLine::Action::run: return run_command(line);
    case CommandLine::Action::report: return report_command(line);
    case CommandLine::Action::diff: return diff_command(line);
    case CommandLine::Action::top: return top_command(line);
    case CommandLine::Action::doctor: return doctor_command(line);
    case CommandLine::Action::explain: return explain_command(line);
    case CommandLine::Action::print_layer: print(layer_path() + "\n"); break;
    case CommandLine::Action::print_stand_in: print(stand_in_folder() + "\n"); break;
    case CommandLine::Action::print_text: print(line.text); break;
  }
  return 0;
}

}  // namespace
}  // namespace clleak

int main(int argc, char** argv) {
  using namespace clleak;
  try {
    fill_closed_standard_streams();
    const std::vector<std::string> arguments = own_arguments(argc, argv);
    if (serve_as_probe(arguments)) return 0;
    return dispatch(parse_command_line(arguments, environment_variable(options_variable)));
  } catch (const std::exception& problem) {
    complain(problem.what());
    return status_clleak_failed;
  }
}
