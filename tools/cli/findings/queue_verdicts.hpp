// Which queues are a backlog, and which would be on a slower device. docs/findings.md gives the
// rules.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tools/cli/findings/audit.hpp"

namespace clleak {

enum class Measure { commands, bytes };

struct Overload {
  Measure measure = Measure::commands;
  std::vector<const QueueSnapshot*> queues;  // several if no one of them shows it
  const ledger::Load* load = nullptr;        // of them together
  std::optional<std::uint64_t> limit;        // the user's, if that is what it passed
};

std::vector<Overload> backlogs_in(const Snapshot& snapshot, const Options& options);

// The queues, in no backlog, that the program ran far ahead of without waiting.
std::vector<Overload> unwaited_in(const Snapshot& snapshot, const Options& options);

}  // namespace clleak
