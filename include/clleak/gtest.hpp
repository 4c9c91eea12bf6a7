// Fails each GoogleTest test that leaves an OpenCL object alive. Include it in any source file.
#pragma once

#include <gtest/gtest.h>

#include "clleak/scope.hpp"

namespace clleak {

// A fixture's SetUp and TearDown are inside the check. Those of a suite or an Environment are not.
class GoogleTestListener : public testing::EmptyTestEventListener {
 public:
  void OnTestStart(const testing::TestInfo& test) override {
    check_.begin(std::string(test.test_suite_name()) + "." + test.name());
  }

  // The listeners hear of an end in reverse order, so this failure comes before the result is
  // shown.
  void OnTestEnd(const testing::TestInfo& test) override {
    const std::string leaks = check_.end();
    if (!leaks.empty()) ADD_FAILURE_AT(test.file(), test.line()) << leaks;
  }

 private:
  TestCheck check_;
};

// It adds only one, however many files include this header.
inline bool add_google_test_listener() {
  static const bool added =
      (testing::UnitTest::GetInstance()->listeners().Append(new GoogleTestListener), true);
  return added;
}
static const bool has_google_test_listener = add_google_test_listener();

}  // namespace clleak
