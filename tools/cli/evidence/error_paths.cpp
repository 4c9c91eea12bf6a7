#include "tools/cli/evidence/error_paths.hpp"

#include <algorithm>

#include "tools/cli/evidence/failed_calls.hpp"
#include "tools/cli/evidence/samples.hpp"

namespace clleak {
namespace {

using ledger::FailureRecord;

// An error path leaves behind what was made shortly before it.
constexpr std::uint64_t most_calls_before = 100;

bool is_shortly_before(std::uint64_t creation, std::uint64_t failure) {
  return creation <= failure && failure - creation <= most_calls_before;
}

// Such a leak went on while all was well. It may be why the call failed, but is no result of that.
bool leaked_while_working(const Snapshot& snapshot, const Creations& made,
                          const FailureRecord& failure) {
  constexpr std::uint64_t a_few = 3;
  if (made.count <= std::max(failure.times, a_few)) return false;
  std::vector<const ledger::SampleRecord*> between = samples_by_calls(snapshot);
  std::erase_if(between, [&](const ledger::SampleRecord* sample) {
    return sample->calls < made.calls.first || sample->calls > made.calls.last;
  });
  return !between.empty() && between.back()->commands > between.front()->commands;
}

// Whether the function that led to both the creation and the failure did no more work after it.
// Stacks are numbered as they are first seen, so later work has later stacks.
bool returned_early(const Audit& audit, const Creations& made, const FailureRecord& failure) {
  if (!is_shortly_before(made.calls.first, failure.first_call)) return false;
  const Snapshot& snapshot = audit.snapshots[made.process];
  const Stack& failed = audit.stack(made.process, failure.stack);
  const std::size_t callers =
      shared_callers(failed, audit.stack(made.process, static_cast<ledger::Index>(made.stack)));
  if (callers == 0) return false;
  constexpr std::size_t most_stacks = 64;
  const std::size_t end = std::min(snapshot.stacks.size(), failure.stacks_before + most_stacks);
  for (ledger::Index later = failure.stacks_before; later < end; ++later) {
    const RawStack& stack = snapshot.stacks[later];
    const bool is_work =
        stack.counts.created.count > 0 ||
        (stack.call.starts_with("clEnqueue") && stack.call.find("Unmap") == std::string::npos);
    if (is_work && shared_callers(failed, audit.stack(made.process, later)) >= callers)
      return false;
  }
  return true;
}

// In a loop, each pass that failed left one behind, and the others released theirs.
bool leaked_once_for_each(const Creations& made, const FailureRecord& failure) {
  return made.count == failure.times && made.created > made.count &&
         is_shortly_before(made.calls.first, failure.first_call) &&
         is_shortly_before(made.calls.last, failure.last_call);
}

bool was_left_by(const Audit& audit, const Creations& made, const FailureRecord& failure) {
  const Snapshot& snapshot = audit.snapshots[made.process];
  // An object that has outlived its context is the cause of the failure, and no result of it.
  const bool is_stale =
      std::ranges::any_of(failure.mismatch, [&](const FailureRecord::InContext& object) {
        return object.created == made.stack && object.context_is_released != 0;
      });
  if (made.calls.last > failure.last_call || is_stale) return false;
  const bool gave_up = snapshot.calls == failure.last_call;
  return (gave_up || leaked_once_for_each(made, failure) || returned_early(audit, made, failure)) &&
         !leaked_while_working(snapshot, made, failure);
}

}  // namespace

void add_failed_call(const Audit& by_failure, Part& part) {
  const Creations& made = part.creations.front();
  // The first is the cause, since one failure often brings on others.
  for (const FailureRecord& failure : by_failure.snapshots[made.process].failures) {
    if (was_left_by(by_failure, made, failure))
      return part.related.push_back(path_of(by_failure, Role::failed, made.process, failure));
  }
}

}  // namespace clleak
