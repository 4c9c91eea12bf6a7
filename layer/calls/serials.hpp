// Each call that creates or enqueues has a number, which is the serial of the objects that it
// makes.
#pragma once

#include <cstdint>
#include <string>

#include "common/platform/inlining.hpp"
#include "common/platform/threads.hpp"
#include "layer/ledger/thread_records.hpp"
#include "layer/process/log.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

CLLEAK_RARE_PATH inline void stop_in_debugger(std::uint64_t serial) {
  const KeepErrno keep_errno;
  say("this call has the serial " + std::to_string(serial) +
      ", so it raises SIGTRAP; in a debugger, go up to the program's frame");
  raise_trap();
}

// Call it under no lock. It leaves errno as it was.
inline std::uint64_t take_serial(Recorder& recorder, ThreadRecord& thread) {
  const std::uint64_t serial = recorder.history.count_call();
  store_as_sole_writer(thread.serial, serial);
  if (serial == recorder.break_at) [[unlikely]]
    stop_in_debugger(serial);
  return serial;
}

}  // namespace clleak::layer
