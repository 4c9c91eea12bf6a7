// idle-memory: most of the peak was memory that had had its last use, and was released only later.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tools/cli/analysis/causes.hpp"
#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::idle_memory {
namespace {

// Exactly half is what a program has that makes a buffer's successor before it releases that.
bool is_mostly_idle(const Snapshot& snapshot) {
  constexpr std::uint64_t least_bytes = 64 << 20;
  std::uint64_t idle = 0;
  for (const RawStack& stack : snapshot.stacks)
    idle += stack.counts.memory.unused_at(snapshot.peak).bytes;
  return idle >= least_bytes && idle > snapshot.peak.bytes / 2;
}

}  // namespace

std::vector<Finding> find(const Audit& whole) {
  std::vector<bool> has_idle;
  for (const Snapshot& snapshot : whole.snapshots) has_idle.push_back(is_mostly_idle(snapshot));
  if (std::ranges::count(has_idle, true) == 0) return {};

  // What is hoarded is idle too, and that has a finding already.
  std::set<std::string> hoarded;
  for (const Finding& finding : growth::find(whole)) {
    for (const Related& path : whole_causes(finding)) hoarded.insert(path_key(path.stack));
  }
  const auto unused = [&](const Creator& creator) {
    return creator.counts->memory.unused_at(whole.snapshots[creator.process].peak);
  };
  const auto select = [&](const Creator& creator) {
    return has_idle[creator.process] &&
           unused(creator).bytes > whole.snapshots[creator.process].peak.bytes / 100 &&
           !hoarded.contains(path_key(whole.stack(creator.process, creator.stack)));
  };
  const Audit audit = past_wrappers_of_creators(
      whole, [&](const Creator& creator) { return faulty_if(select(creator)); });
  return findings_at(audit, creation_sites(audit, select), Kind::idle_memory, Severity::note,
                     [&](const Creator& creator) {
                       Part part = part_of(audit, creator, unused(creator));
                       part.figures[Figure::peak_bytes] =
                           audit.snapshots[creator.process].peak.bytes;
                       return part;
                     });
}

Explanation explain(const Finding& finding) {
  return {fmt::format("{} of the peak of {} {} past {} last use, and only waited to be released",
                      amount_of(finding), byte_size(finding.figure(Figure::peak_bytes)),
                      finding.count == 1 ? "was" : "were", finding.count == 1 ? "its" : "their"),
          {{"why", "a garbage collector sees only the small handle, and not the memory behind it"}},
          "Release each explicitly after its last use, and do not leave that to a collector or to "
          "the end of a scope."};
}

}  // namespace clleak::kinds::idle_memory
