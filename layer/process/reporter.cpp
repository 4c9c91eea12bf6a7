#include "layer/process/reporter.hpp"

#include <filesystem>

#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/files.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/processes.hpp"

namespace clleak::layer {
namespace {

std::string find_executable() {
  const std::filesystem::path layer = module_path_at(reinterpret_cast<void*>(&find_executable));
  return (layer.parent_path() / CLLEAK_EXECUTABLE_FROM_LAYER).lexically_normal();
}

}  // namespace

Reporter::Reporter() : executable_(find_executable()), working_folder_(working_folder()) {}

std::optional<int> Reporter::run(const std::vector<std::string>& arguments) const {
  std::vector<std::string> command = {executable_, "report"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  // Without clleak the process would be gone by now. The report keeps it alive while driver threads
  // run on among destroyed globals, and one that crashes there must not change the exit status.
  park_crashing_threads();
  return run_unnoticed(std::move(command),
                       environment_without({layers_variable, options_variable, "LD_PRELOAD"}),
                       working_folder_);
}

}  // namespace clleak::layer
