// Which queues are a backlog, or would be on a slower device.
//
// A queue is a backlog if it is proven to have passed a threshold of ledger::BacklogRule and shows
// no bound, even if it drained later. If no single queue is one, those with no bound of their own
// are added up. A limit that the user sets replaces all this for its measure: a queue that is
// proven to pass it is a backlog, bound or no bound.
#pragma once

#include <vector>

#include "common/ledger/backlog_rule.hpp"
#include "tools/cli/evidence/audit.hpp"

namespace clleak {

struct Overload {
  ledger::BacklogRule rule;                  // that it passed
  std::vector<const QueueSnapshot*> queues;  // several if no one of them shows it
  const ledger::Load* load = nullptr;        // of them together
  bool is_small = false;  // it is past ledger::small_backlog_bytes, but not past the rule
};

std::vector<Overload> backlogs_in(const Snapshot& snapshot, const Options& options);

// The queues, in no backlog, that the program ran far ahead of without waiting. An example is
// 30,000 commands with no wait, of which at most 100 were unfinished at any time. A program that
// learns of progress outside OpenCL, as by watching shared memory, looks the same.
std::vector<Overload> unwaited_in(const Snapshot& snapshot, const Options& options);

}  // namespace clleak
