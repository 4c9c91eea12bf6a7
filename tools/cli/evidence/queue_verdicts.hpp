// Which queues are a backlog, or would be on a slower device. docs/findings.md has the rules.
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

// The queues, in no backlog, that the program ran far ahead of without waiting.
std::vector<Overload> unwaited_in(const Snapshot& snapshot, const Options& options);

}  // namespace clleak
