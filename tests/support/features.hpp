// What the runtime under test may lack, and how a test skips the cases that need it.
#pragma once

#include "tests/support/subprocess.hpp"

namespace test {

enum class Feature {
  usm,
  svm,
  out_of_order,
  command_buffers,
  // OpenCL promises the rest, or every other runtime does it, but Rusticl 22.3 does not.
  default_device,     // CL_DEVICE_TYPE_DEFAULT finds a device
  early_unmap,        // an unmap may be enqueued before its map has run
  query_in_callback,  // a callback may ask about its own event without hanging
  light_events,       // a finished command's event does not keep its buffers alive
};

// Fails the test if the runtime lacks a feature that CLLEAK_TEST_FEATURES names. That variable is a
// list with commas, or "all". For the build's own PoCL it defaults to everything but USM.
[[nodiscard]] bool runtime_has(Feature feature);

// Whether the runtime lacks the feature. If so, it says that a case was skipped, and the test must
// return. The other values of a GENERATE still run.
[[nodiscard]] bool skip_for_lack_of(Feature feature);

// The same, for whatever the command's scenario needs. The fake driver has every feature.
[[nodiscard]] bool skip_if_unable_to_run(const Words& command);

}  // namespace test
