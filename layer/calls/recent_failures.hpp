// Each thread's last failure. A program that does not check it often crashes soon after.
#pragma once

#include "layer/calls/driver.hpp"
#include "layer/ledger/thread_records.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// For the thread's present call. It fills in the two counts.
void note_recent_failure(Recorder& recorder, ledger::RecentFailure failure);

// For a call that is no finding if it fails, such as a query. `name` is what a look-up asked for.
// It does nothing if the call's failure has been noted.
void note_minor_failure(const char* call, cl_int error, const char* name = nullptr);

// The thread has made the call that last failed again, with success. So it had checked the result.
void note_successful_retry(const char* call);

}  // namespace clleak::layer
