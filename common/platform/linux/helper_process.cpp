#include "common/platform/linux/helper_process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <memory>
#include <utility>

#include "common/platform/files.hpp"
#include "common/platform/linux/other_processes.hpp"
#include "common/platform/linux/signal_masks.hpp"
#include "common/platform/sandbox.hpp"
#include "common/platform/signals.hpp"

// glibc's other name for clone. ThreadSanitizer intercepts the usual one and takes it for a fork.
extern "C" int unintercepted_clone(int (*)(void*), void*, int, void*, ...) __asm__("__clone");

namespace clleak {
namespace {

// Runs in the helper, where no handler of the program's can run.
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

// These are the helper's copies, so the program loses nothing.
void free_some_descriptors() {
  rlimit limit{};
  if (open_file("/", OpenFor::reading) || errno != EMFILE ||
      ::getrlimit(RLIMIT_NOFILE, &limit) != 0)
    return;
  constexpr int wanted = 32;
  const auto end = static_cast<int>(limit.rlim_cur);
  for (int fd = std::max(end - wanted, standard_error + 1); fd < end; ++fd) ::close(fd);
}

enum class Helpers { untried, ideal, second_best };
std::atomic<Helpers> helpers = Helpers::untried;

// The program's signal handlers must not run in the helper, so block their signals first.
void clone_and_wait(Callback work) {
  const NoCancellation no_cancellation;
  constexpr std::size_t stack_bytes = std::size_t{256} << 10;
  void* stack = ::mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return;  // NOLINT(performance-no-int-to-ptr)
  struct Job {
    Callback work;
    bool has_run = false;
  } job{work};
  const auto start = [](void* argument) {
    free_some_descriptors();
    static_cast<Job*>(argument)->work();
    static_cast<Job*>(argument)->has_run = true;
    return 0;
  };
  // To name no exit signal is what hides the helper. Emulators and sandboxes may refuse that.
  for (const int exit_signal : {0, SIGCHLD}) {
    const pid_t helper = unintercepted_clone(start, static_cast<std::byte*>(stack) + stack_bytes,
                                             CLONE_VM | CLONE_VFORK | exit_signal, &job);
    if (helper < 0) continue;
    ::waitpid(helper, nullptr, __WALL);
    helpers = exit_signal == 0 && job.has_run ? Helpers::ideal : Helpers::second_best;
    break;
  }
  ::munmap(stack, stack_bytes);
}

// The requests to stop for which the program has no handler.
std::uint64_t signals_left_to_system() {
  std::uint64_t signals = 0;
  for (const int signal : requests_to_stop) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_DFL) signals |= NoSignals::bit_of(signal);
  }
  return signals;
}

}  // namespace

void run_in_helper_process(Callback work) {
  const NoSignals no_signals;
  clone_and_wait(work);
}

// A helper does it if that is hidden and shares the memory. A sandbox may kill for a helper.
void run_with_own_descriptors(Callback work) {
  if (is_sandboxed()) return work();
  if (helpers == Helpers::untried) run_in_helper_process([] {});
  bool has_run = false;
  if (helpers == Helpers::ideal) {
    run_in_helper_process([&] {
      work();
      has_run = true;
    });
  }
  if (!has_run) work();
}

UnnoticedCommand::UnnoticedCommand(std::vector<std::string> words,
                                   std::vector<std::string> environment, std::string folder)
    : words_(std::move(words)),
      environment_(std::move(environment)),
      folder_(std::move(folder)),
      word_array_(exec_array(words_)),
      environment_array_(exec_array(environment_)) {}

std::optional<int> UnnoticedCommand::run(Callback prepare) const {
  // Any number can be the command's status, so the result travels through memory. It is a shared
  // mapping because qemu gives the helper only a copy of the rest.
  using Status = std::optional<int>;
  void* shared =
      ::mmap(nullptr, sizeof(Status), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return {};  // NOLINT(performance-no-int-to-ptr)
  Status& from_helper = *std::construct_at(static_cast<Status*>(shared));
  const NoSignals no_signals(signals_left_to_system());
  clone_and_wait([&] {
    // If that folder is gone, the current one is the best that is left for relative paths.
    [[maybe_unused]] const int changed = ::chdir(folder_.c_str());
    prepare();
    from_helper = spawn_and_wait(word_array_.data(), environment_array_.data());
  });
  const Status status = from_helper;
  ::munmap(shared, sizeof(Status));
  return status;
}

}  // namespace clleak
