#include "layer/calls/recent_failures.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "layer/process/process.hpp"

namespace clleak::layer {
namespace {

// Whether it is what a call gets when it is handed the result of one that failed.
bool may_follow_another(const ledger::RecentFailure& failure) {
  constexpr std::array errors = {CL_INVALID_PLATFORM,        CL_INVALID_DEVICE,
                                 CL_INVALID_CONTEXT,         CL_INVALID_COMMAND_QUEUE,
                                 CL_INVALID_MEM_OBJECT,      CL_INVALID_SAMPLER,
                                 CL_INVALID_PROGRAM,         CL_INVALID_PROGRAM_EXECUTABLE,
                                 CL_INVALID_KERNEL,          CL_INVALID_KERNEL_ARGS,
                                 CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_EVENT};
  return failure.had_null_handle != 0 || std::ranges::count(errors, failure.error) != 0;
}

}  // namespace

CLLEAK_RARE_PATH void note_recent_failure(Recorder& recorder, ledger::RecentFailure failure) {
  ThreadRecord& thread = ThreadRecords::own();
  failure.call = thread.calls;
  failure.serial = counters::get(recorder.ledger.header().calls);
  // A null handle is noted before the driver sees the call, and the error afterwards.
  if (thread.last_failure.call == failure.call)
    failure.had_null_handle |= thread.last_failure.had_null_handle;
  // A query that fails is often the program's own look into a failure, as for a build's log.
  const bool follows =
      may_follow_another(failure) || failure.is_minor > thread.first_failure.is_minor;
  if (!thread.has_just_failed(failure.serial) || !follows ||
      thread.first_failure.call == failure.call)
    thread.first_failure = failure;
  thread.last_failure = failure;
}

CLLEAK_RARE_PATH void note_minor_failure(const char* call, cl_int error, const char* name) {
  record([&](Recorder& recorder) {
    const ThreadRecord& thread = ThreadRecords::own();
    if (thread.last_failure.call == thread.calls && thread.last_failure.error == error &&
        name == nullptr)
      return;
    note_recent_failure(recorder, {.stack = recorder.stacks.capture(call, ObjectType::context),
                                   .error = error,
                                   .name = name != nullptr ? recorder.names.intern_label(name) : 0,
                                   .is_minor = 1});
  });
}

void note_successful_retry(const char* call) {
  record([&](Recorder& recorder) {
    ledger::RecentFailure& failure = ThreadRecords::own().last_failure;
    if (failure.call == 0) return;
    const Index failed = recorder.ledger.at<ledger::StackRecord>(failure.stack).call;
    if (std::string_view(recorder.names.text(failed)) == call) failure.call = 0;
  });
}

}  // namespace clleak::layer
