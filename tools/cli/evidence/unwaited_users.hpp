// Libraries such as OpenCV keep a buffer until its command has ended. If the program never waits,
// the buffers pile up, and it is the commands that are the cause.
#pragma once

#include <cstdint>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

// For objects that are still referenced, of which `in_use` were last named by commands on that
// queue that the program has not waited for. It adds those commands to the part if they were the
// last to use three quarters of its objects, and the two numbers are in step.
void add_unwaited_users(const Audit& audit, const QueueSnapshot& queue, std::uint64_t in_use,
                        Part& part);

// Likewise for `count` objects whose last commands on that queue have ended, and have numbers in
// that interval. A pool that grew while they were unwaited keeps its buffers afterwards.
void add_past_unwaited_users(const Audit& audit, const QueueSnapshot& queue, std::uint64_t count,
                             Interval numbers, Part& part);

// Likewise for objects that rose to `peak` at one site, if a queue's unwaited commands rose as far.
void add_unwaited_users_at_peak(const Audit& audit, std::uint64_t peak, Part& part);

}  // namespace clleak
