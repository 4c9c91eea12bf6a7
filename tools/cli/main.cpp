#include <exception>

#include "clleak/shared/options_variable.hpp"
#include "clleak/shared/posix.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/report/outputs.hpp"

namespace clleak {
namespace {

// A file opened later must not become stderr. The program still finds these closed.
void fill_closed_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

int dispatch(const CommandLine& line) {
  switch (line.action) {
    case CommandLine::Action::run: return run_command(line);
    case CommandLine::Action::report: return report_command(line);
    case CommandLine::Action::diff: return diff_command(line);
    case CommandLine::Action::top: return top_command(line);
    case CommandLine::Action::doctor: return doctor_command(line);
    case CommandLine::Action::print_layer: print(layer_path() + "\n"); break;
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
    return dispatch(
        parse_command_line({argv + 1, argv + argc}, environment_variable(options_variable)));
  } catch (const std::exception& problem) {
    complain(problem.what());
    return status_clleak_failed;
  }
}
