#include "tools/cli/evidence/test_runners.hpp"

#include <algorithm>

#include "common/text/strings.hpp"

namespace clleak {

void add_test_of(const Snapshot& snapshot, std::uint64_t serial, std::vector<std::string>& tests) {
  const auto test =
      std::ranges::lower_bound(snapshot.tests, serial, {}, &ledger::TestRecord::last_call);
  if (test == snapshot.tests.end() || serial <= test->calls_before) return;
  if (tests.size() < Evidence::most_tests && std::ranges::count(tests, test->name.data()) == 0)
    tests.emplace_back(test->name.data());
}

bool is_death_test(const Audit& audit, std::size_t process) {
  // In the threadsafe style, GoogleTest runs its program again with this flag.
  const Snapshot& snapshot = audit.snapshots[process];
  const auto is_flag = [](const std::string& argument) {
    return argument.starts_with("--gtest_internal_run_death_test=");
  };
  if (std::ranges::any_of(snapshot.process.command, is_flag)) return true;
  // In the fast style it only forks. The child is then in a test that says so by name or by macro.
  const auto expects_death = [](const Frame& frame) {
    return frame.function.ends_with("::TestBody") &&
           (contains(frame.function, "DeathTest") || contains(frame.source, "_DEATH") ||
            contains(frame.source, "_EXIT("));
  };
  return snapshot.use_after_fork != 0 &&
         std::ranges::any_of(audit.stack(process, snapshot.use_after_fork), expects_death);
}

}  // namespace clleak
