// driver-held: released and no longer needed, yet the driver never destroyed it.
#include <algorithm>
#include <map>

#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/evidence/last_arguments.hpp"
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

std::vector<Finding> find(const Audit& whole) {
  // What a kernel keeps is shown under that kernel's leak.
  std::map<StackOfProcess, ledger::Amount> kept_by_kernels;
  for (std::size_t process = 0; process < whole.snapshots.size(); ++process) {
    for (const KeptArgument& argument : arguments_kept_by_kernels(whole.snapshots[process]))
      kept_by_kernels[{process, argument.created}] += {1, argument.object.bytes};
  }
  const auto held = [&](const Creator& creator) {
    const auto kept = kept_by_kernels.find({creator.process, creator.stack});
    return creator.counts->undestroyed().less(kept != kept_by_kernels.end() ? kept->second
                                                                            : ledger::Amount{});
  };
  const auto has_exited = [&](const Creator& creator) {
    return whole.snapshots[creator.process].process.ended == Ending::exit;
  };
  const auto select = [&](const Creator& creator) {
    // Only at a normal exit has the driver had time to catch up.
    constexpr std::uint64_t more_than_a_lag = 16;
    return held(creator).count >= (has_exited(creator) ? 1 : more_than_a_lag);
  };
  const Audit audit = past_wrappers_of_creators(whole, [&](const Creator& creator) {
    if (select(creator)) return Standing::faulty;
    return creator.counts->destroyed.count > 0 ? Standing::free : Standing::unknown;
  });
  const auto part_for = [&](const Creator& creator) {
    Part part = part_of(audit, creator, held(creator));
    if (!has_exited(creator) && has_live_kernel(audit.snapshots[creator.process]))
      part.figures[Figure::live_kernels] = 1;
    return part;
  };
  return findings_at(audit, creation_sites(audit, select), Kind::driver_held, Severity::note,
                     part_for);
}

Explanation explain(const Finding& finding) {
  const std::string summary =
      "the driver never destroyed " + amount_of(finding) + " that the program released";
  if (finding.has(Figure::live_kernels)) {
    return {
        summary,
        {{"why",
          "some drivers keep a live kernel's arguments; only at exit can clleak check for that"}},
        "Release the kernels that had them as arguments. If they stay, try another version of the "
        "driver."};
  }
  return {summary,
          {{"why", "no command or object that clleak knows of still needs the memory"}},
          "Reuse the memory to limit the harm, and try another version of the driver."};
}

}  // namespace clleak::kinds::driver_held
