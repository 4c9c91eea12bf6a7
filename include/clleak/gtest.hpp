// Fails each GoogleTest test that leaves an OpenCL object alive. Include it in one source file.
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

// NOLINTNEXTLINE(cert-err58-cpp): GoogleTest registers its tests in the same way
static const bool google_test_has_listener =
    (testing::UnitTest::GetInstance()->listeners().Append(new GoogleTestListener), true);

}  // namespace clleak
