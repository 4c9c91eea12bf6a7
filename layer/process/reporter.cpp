#include "layer/process/reporter.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "clleak/shared/options_variable.hpp"
#include "clleak/shared/posix.hpp"
#include "clleak/shared/run_protocol.hpp"
#include "layer/process/helper_process.hpp"

namespace clleak::layer {
namespace {

namespace fs = std::filesystem;

std::string find_executable() {
  Dl_info layer{};
  if (::dladdr(reinterpret_cast<void*>(&find_executable), &layer) == 0) return "clleak";
  std::error_code ignored;
  const fs::path folder = fs::canonical(layer.dli_fname, ignored).parent_path();
  return (folder / CLLEAK_EXECUTABLE_FROM_LAYER).lexically_normal();
}

// The process would be gone by now, but the report keeps it alive while driver threads run on among
// destroyed globals. One that crashes there must not change the exit status.
void park_crashing_threads() {
  struct sigaction park {};
  park.sa_handler = [](int) {
    for (;;) ::pause();
  };
  for (const int crash : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    ::sigaction(crash, &park, nullptr);
  }
}

// Runs in the helper, whose signals are all blocked.
std::optional<int> spawn_and_wait(char* const* arguments, char* const* environment) {
  if (std::signal(SIGCHLD, SIG_DFL) == SIG_ERR) return {};  // if ignored, there is no status
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t none;
  ::sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  pid_t child = 0;
  int status = 0;
  if (::posix_spawn(&child, arguments[0], nullptr, &attributes, arguments, environment) != 0 ||
      ::waitpid(child, &status, 0) != child || !WIFEXITED(status)) {
    return {};
  }
  return WEXITSTATUS(status);
}

}  // namespace

Reporter::Reporter() : executable_(find_executable()) {
  std::error_code ignored;
  working_folder_ = fs::current_path(ignored);
}

std::optional<int> Reporter::run(const std::vector<std::string>& arguments) const {
  std::vector<std::string> command = {executable_, "report"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  std::vector<std::string> environment =
      environment_without({layers_variable, options_variable, "LD_PRELOAD"});
  const std::vector<char*> command_array = exec_array(command);
  const std::vector<char*> environment_array = exec_array(environment);

  park_crashing_threads();
  // Any number can be the report's status, so "did not run" travels through the shared memory.
  bool ran = true;
  const int status = run_in_helper_process([&] {
    // If that folder is gone, the current one is the best place left for relative paths.
    [[maybe_unused]] const int changed = ::chdir(working_folder_.c_str());
    const std::optional<int> result =
        spawn_and_wait(command_array.data(), environment_array.data());
    ran = result.has_value();
    return result.value_or(status_clleak_failed);
  });
  if (!ran || status < 0) return {};
  return status;
}

}  // namespace clleak::layer
