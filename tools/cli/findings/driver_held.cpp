// driver-held: released and no longer needed, yet the driver never destroyed it.
#include <algorithm>
#include <map>

#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/evidence/last_arguments.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::driver_held {
namespace {

bool has_live_kernel(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.stacks, [](const RawStack& stack) {
    return stack.counts.type == ObjectType::kernel && stack.counts.live().count > 0;
  });
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  // What a kernel keeps is shown under that kernel's leak.
  std::map<StackOfProcess, ledger::Amount> kept_by_kernels;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const KeptArgument& argument : arguments_kept_by_kernels(audit.snapshots[process]))
      kept_by_kernels[{process, argument.created}] += {1, argument.object.bytes};
  }
  return parts_from_stacks(audit, [&](const Creator& creator) -> std::optional<Part> {
    const Snapshot& snapshot = audit.snapshots[creator.process];
    const ledger::Amount held =
        creator.counts->undestroyed().less(kept_by_kernels[{creator.process, creator.stack}]);
    // Only at a normal exit has the driver had time to catch up.
    const bool has_exited = snapshot.process.ended == Ending::exit;
    constexpr std::uint64_t more_than_a_lag = 16;
    if (creator.counts->created.count == 0 || held.count < (has_exited ? 1 : more_than_a_lag))
      return {};
    Part part = part_of(audit, creator, held);
    if (!has_exited && has_live_kernel(snapshot)) part.figures[Figure::live_kernels] = 1;
    return part;
  });
}

Explanation explain(const Finding& finding) {
  const std::string summary =
      "the driver never destroyed " + amount_of(finding) + " that the program released";
  if (finding.has(Figure::live_kernels)) {
    return {
        summary,
        {{Label::caveat,
          "Some drivers keep the arguments of a live kernel. clleak can rule that out only at "
          "exit."}},
        "Release the kernels that had them as arguments. If they stay, try another version of the "
        "driver."};
  }
  return {summary,
          {{Label::cause,
            "The driver seems to keep the memory: no command or object that clleak knows of needs "
            "it."}},
          "Reuse the memory to limit the harm, and try another version of the driver."};
}

const Traits traits = {
    .is_free = [](const ledger::StackRecord& stack) { return stack.destroyed.count > 0; },
    .fold = fold_by_function,
    .explains_memory = true};

}  // namespace clleak::kinds::driver_held
