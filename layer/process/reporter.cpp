#include "layer/process/reporter.hpp"

#include <filesystem>

#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/files.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/standard_streams.hpp"
#include "layer/process/log.hpp"

namespace clleak::layer {
namespace {

std::string find_executable() {
  const std::filesystem::path layer = module_path_at(reinterpret_cast<void*>(&find_executable));
  return (layer.parent_path() / CLLEAK_EXECUTABLE_FROM_LAYER).lexically_normal();
}

}  // namespace

Reporter::Reporter() : executable_(find_executable()), working_folder_(working_folder()) {}

void Reporter::prepare(const std::vector<std::string>& options, const LedgerWriter* ledger,
                       int error) {
  const auto prepare_one = [&](std::optional<UnnoticedCommand>& command,
                               const std::vector<std::string>& operands) {
    std::vector<std::string> words = {executable_, "report",
                                      "--running-since=" + std::to_string(started_.count())};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), operands.begin(), operands.end());
    command.emplace(std::move(words),
                    environment_without({layers_variable, options_variable, "LD_PRELOAD"}),
                    working_folder_);
  };
  ledger_ = ledger;
  if (ledger == nullptr) {
    return prepare_one(on_file_,
                       {"--no-ledger=" + std::to_string(error), std::to_string(this_process())});
  }
  prepare_one(on_file_, {ledger->path()});
  prepare_one(on_copy_, {"/proc/self/fd/0"});
}

std::optional<int> Reporter::run() const {
  // Without clleak the process would be gone by now. The report keeps it alive while driver threads
  // run on among destroyed globals, and one that crashes there must not change the exit status.
  park_crashing_threads();
  const bool needs_copy = ledger_ != nullptr && !is_readable(ledger_->path());
  const bool may_print = has_stderr();
  return (needs_copy ? on_copy_ : on_file_).value().run([&] {
    if (!may_print) close_standard_error();
    if (!needs_copy) return;
    replace_standard_input();
    ledger_->copy_to(standard_input);
  });
}

}  // namespace clleak::layer
