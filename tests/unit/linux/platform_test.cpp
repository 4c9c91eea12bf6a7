// The parts of common/platform that differ between systems.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <filesystem>
#include <random>

#include "common/platform/files.hpp"
#include "common/platform/linux/helper_process.hpp"
#include "common/platform/linux/library_search.hpp"
#include "common/platform/linux/trials.hpp"
#include "common/platform/modules.hpp"
#include "tests/support/catch.hpp"

namespace {

// As qemu-user does. That has no seccomp, and needs none.
void refuse_clone_without_exit_signal() {
  constexpr std::uint32_t exit_signal_bits = 0xff;
  std::array<sock_filter, 6> steps = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, exit_signal_bits, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{steps.size(), steps.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

}  // namespace

TEST_CASE("a command runs where the hidden kind of helper is refused", "[plain-build]") {
  const auto trial = clleak::try_in_child({}, 600, [](int output) {
    refuse_clone_without_exit_signal();
    const auto status = clleak::UnnoticedCommand({"/bin/sh", "-c", "exit 7"}, {}, "/").run([] {});
    clleak::write_all(output, std::to_string(status.value_or(-1)));
  });
  CHECK(trial.output == "7");
}

TEST_CASE("the system's cache of libraries is read, and a damaged one does no harm", "[native]") {
  const std::string cache = clleak::read_file("/etc/ld.so.cache");
  const std::string c_library =
      clleak::module_path_at(clleak::find_global_symbol("gnu_get_libc_version"));
  CHECK(std::ranges::any_of(clleak::cached_libraries(cache, "libc.so.6"), [&](const auto& path) {
    return std::filesystem::equivalent(path, c_library);
  }));
  CHECK(clleak::cached_libraries(cache, "libc.so").empty());

  std::mt19937 random(12);
  for (int round = 0; round < 100; ++round) {
    std::string damaged = cache.substr(0, random() % cache.size() + 1);
    for (int i = 0; i < 20; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    for (const std::string& path : clleak::cached_libraries(damaged, "libc.so.6"))
      CHECK(damaged.find(path) != std::string::npos);
  }
}
