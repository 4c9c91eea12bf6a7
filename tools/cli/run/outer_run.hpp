#pragma once

#include "common/platform/files.hpp"
#include "tools/cli/model/report.hpp"

namespace clleak {

// The run of another launcher, if this one is a part of it, as a test of `clleak ctest` may be.
// That launcher never sees the ledgers of this run, so it gets the report.
class OuterRun {
 public:
  // Tells that launcher to expect a report, so that a missing one is a gap.
  OuterRun();

  void hand_over(const Report& report) const;

 private:
  UniqueFd file_;  // empty if there is no such run
};

}  // namespace clleak
