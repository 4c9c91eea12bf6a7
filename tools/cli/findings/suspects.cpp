#include "tools/cli/findings/suspects.hpp"

#include <algorithm>

#include "tools/cli/findings/path_counts.hpp"

namespace clleak {

Suspects::Suspects(const Audit& audit) : audit_(audit) {
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const Snapshot& snapshot = audit.snapshots[process];
    if (snapshot.process.ended != Ending::exit) continue;
    for (auto tally = snapshot.tallies.begin(); tally != snapshot.tallies.end();) {
      const ledger::Index index = tally->object;
      const ledger::ObjectRecord& object = snapshot.objects[index];
      ReferenceHistory history{{{object.stack, 1}}, {}};
      for (; tally != snapshot.tallies.end() && tally->object == index; ++tally) {
        if (tally->retains > 0) history.acquired.emplace_back(tally->stack, tally->retains);
        if (tally->releases > 0) history.released.emplace_back(tally->stack, tally->releases);
      }
      Histories& histories = by_creation_[{{process, object.stack}, object.kernel_name}];
      ++histories.objects[std::move(history)];
      histories.cut = histories.cut || object.tallies_cut != 0;
    }
  }
}

// Each frame counts as its function and as its line, so a shared line weighs twice as much.
const std::vector<std::size_t>& Suspects::callers_of(StackOfProcess stack) {
  const auto [entry, is_new] = callers_.try_emplace(stack);
  std::vector<std::size_t>& callers = entry->second;
  if (!is_new) return callers;
  const auto add = [&](const std::string& key) {
    callers.push_back(caller_numbers_.try_emplace(key, caller_numbers_.size()).first->second);
  };
  for (const Frame& frame : audit_.paths.of(audit_.snapshots[stack.first], stack.second)) {
    if (frame.binding) continue;
    add(place_key(frame));
    if (!frame.function.empty()) add(frame.module + '\0' + frame.function);
  }
  std::ranges::sort(callers);
  return callers;
}

std::size_t Suspects::kinship(std::size_t process, ledger::Index one, ledger::Index other) {
  const std::vector<std::size_t>& others = callers_of({process, other});
  return static_cast<std::size_t>(std::ranges::count_if(
      callers_of({process, one}),
      [&](std::size_t caller) { return std::ranges::binary_search(others, caller); }));
}

void Suspects::describe(const HeldFromSite& site, Finding& finding) {
  PathCounts suspects(audit_);
  PathCounts retained(audit_);
  PathCounts released(audit_);
  bool cut = false;
  for (const HeldFromStack& held : site.stacks) {
    const Histories& histories = by_creation_[{{held.process, held.stack}, held.kernel_name}];
    cut = cut || histories.cut;
    for (const auto& entry : histories.objects) {
      const auto add = [&](PathCounts& paths, std::span<const Calls::value_type> calls) {
        for (const auto& [stack, count] : calls) {
          if (count > 0) paths.add(held.process, stack, count * entry.second);
        }
      };
      const ReferenceHistory& history = entry.first;
      add(retained, std::span(history.acquired).subspan(1));
      add(released, history.released);
      add(suspects, unpaired(history, [&](auto one, auto other) {
            return kinship(held.process, one, other);
          }));
    }
  }
  if (cut) {
    finding.details.push_back(
        {"unsure",
         "too many places retained or released it to keep them all, so there is no suspect"});
  } else {
    suspects.add_to(finding, "suspect");
  }
  retained.add_to(finding, "retained");
  released.add_to(finding, "released");
}

}  // namespace clleak
