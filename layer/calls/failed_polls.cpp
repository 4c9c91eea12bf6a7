#include "layer/calls/failed_polls.hpp"

#include <algorithm>

#include "common/platform/clock.hpp"
#include "layer/ledger/thread_records.hpp"

namespace clleak::layer {

// A loop may ask about several failed commands in turn, and the record has room for one. It stays
// with each new choice for twice as long, and so comes to outlast a pass of any length.
CLLEAK_RARE_PATH void note_failed_poll(Recorder& recorder, Index stack, cl_event event,
                                       cl_int status) {
  const ObjectRecord* known = recorder.objects.record_of(handle(event));
  if (known == nullptr) return;
  ThreadRecord& thread = ThreadRecords::own();
  ledger::FailedPolls& polls = thread.polls;
  const std::int64_t now = wall_clock_nanoseconds();
  const bool has_worked = polls.times == 0 || polls.serial != thread.serial;
  const bool is_same = polls.event == known->call_number && polls.stack == stack;
  if (has_worked || (!is_same && ++polls.others >= polls.most_others)) {
    constexpr std::uint32_t longest_pass = 1U << 20U;
    // One that was asked about again belonged to a loop that has ended.
    const bool starts_afresh = has_worked || polls.times > 1;
    polls = {.stack = stack,
             .command = {known->stack, known->kernel_name},
             .status = status,
             .event = known->call_number,
             .times = 1,
             .first_time = now,
             .last_time = now,
             .first_call = thread.calls,
             .last_call = thread.calls,
             .serial = thread.serial,
             .others = 0,
             .most_others = starts_afresh ? 1 : std::min(2 * polls.most_others, longest_pass)};
  } else if (is_same) {
    ++polls.times;
    polls.others = 0;
    polls.last_time = now;
    polls.last_call = thread.calls;
  }
}

}  // namespace clleak::layer
