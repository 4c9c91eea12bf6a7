// idle-memory: most of the peak was memory that had had its last use, and was released only later.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text/module_names.hpp"
#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/symbols/bindings.hpp"

namespace clleak::kinds::idle_memory {
namespace {

// Memory is idle if the last command that ever named it had ended before the peak, and the program
// released it later. Memory that no command used, or that was never released, does not count.
// More than half must be idle, since exactly half is what a program has that makes a buffer's
// successor before it releases that.
bool is_mostly_idle(const Snapshot& snapshot) {
  constexpr std::uint64_t least_bytes = 64 << 20;
  std::uint64_t idle = 0;
  for (const RawStack& stack : snapshot.stacks)
    idle += stack.counts.memory.unused_at(snapshot.peak).bytes;
  return idle >= least_bytes && idle > snapshot.peak.bytes / 2;
}

// Whether the frame is Python's or the JVM's, or code that a JIT compiler made.
bool has_garbage_collector(const Frame& frame) {
  return frame.is_python() || frame.is_java() || is_running_python(frame) || is_jvm(frame.module) ||
         frame.is_generated();
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  std::vector<bool> has_idle;
  for (const Snapshot& snapshot : audit.snapshots) has_idle.push_back(is_mostly_idle(snapshot));
  if (std::ranges::count(has_idle, true) == 0) return {};

  // What is hoarded is idle too, and that has a finding already.
  std::set<std::string> hoarded;
  for (const Part& part : growth::find(audit)) hoarded.insert(path_key(part.stack()));
  return parts_from_stacks(audit, [&](const Creator& creator) -> std::optional<Part> {
    const ledger::MemoryPeak& peak = audit.snapshots[creator.process].peak;
    const ledger::Amount unused = creator.counts->memory.unused_at(peak);
    if (!has_idle[creator.process] || unused.bytes <= peak.bytes / 100 ||
        hoarded.contains(path_key(audit.stack(creator.process, creator.stack))))
      return {};
    Part part = part_of(audit, creator, unused);
    part.figures[Figure::peak_bytes] = peak.bytes;
    return part;
  });
}

Explanation explain(const Finding& finding) {
  const bool is_one = finding.count == 1;
  Explanation words{
      fmt::format("{} of the peak of {} {} past {} last use, and only waited to be released",
                  amount_of(finding), byte_size(finding.figure(Figure::peak_bytes)),
                  is_one ? "was" : "were", is_one ? "its" : "their"),
      {{Label::cause,
        "The program kept its references after the last command that used this memory had ended."}},
      "Release each right after its last use, not at the end of a loop, a scope or the program."};
  if (std::ranges::any_of(finding.whole_stack(), has_garbage_collector)) {
    words.details.push_back(
        {Label::cause,
         "If the release is left to the garbage collector, it comes late. "
         "The collector sees only the small handle, not the memory behind it."});
    words.advice =
        "Release each explicitly after its last use, and do not leave that to the collector.";
  }
  return words;
}

const Traits traits = {
    .is_free = [](const ledger::StackRecord& stack) { return stack.created.count > 0; },
    .explains_memory = true};

}  // namespace clleak::kinds::idle_memory
