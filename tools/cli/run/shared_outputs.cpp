#include "tools/cli/run/shared_outputs.hpp"

#include <algorithm>

#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/ancestors.hpp"
#include "common/text/strings.hpp"

namespace clleak {
namespace {

// It has the layer, or will get it at its first OpenCL call. A shell that only passes the variables
// on has no loader, so each command that it starts is a new run.
bool is_audited(const Ancestor& process) {
  const auto has_loaded = [&](const std::string& name) {
    return process.mappings.find(name) != std::string::npos;
  };
  const auto has_variable = [&](const char* name) {
    return process.environment.find('\0' + std::string(name) + '=') != std::string::npos;
  };
  return has_loaded(last_part_of(CLLEAK_LAYER_FROM_EXECUTABLE)) ||
         (has_loaded("libOpenCL") && has_variable(layers_variable) &&
          has_variable(options_variable));
}

}  // namespace

// The process is the parent of this one. Its own parents count too, or a second child would replace
// what the first wrote while they ran.
std::chrono::system_clock::time_point start_of_run(
    std::chrono::system_clock::time_point layer_started) {
  auto start = layer_started;
  for (const Ancestor& process : ancestors_of_this_process()) {
    if (is_audited(process)) start = std::min(start, process.started);
  }
  return start;
}

}  // namespace clleak
