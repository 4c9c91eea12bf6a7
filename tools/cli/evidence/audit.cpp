#include "tools/cli/evidence/audit.hpp"

#include <string>
#include <vector>

namespace clleak {

Audit::Audit(std::span<const Snapshot> all, const Options& settings, CallPaths& paths)
    : snapshots(all), options(settings), paths_(paths), wrappers_(settings.wrappers) {}

const Stack& Audit::stack(std::size_t process, ledger::Index index) const {
  const auto [entry, is_new] = marked_.try_emplace({process, index});
  if (is_new) {
    const Snapshot& snapshot = snapshots[process];
    entry->second = wrappers_.marked(snapshot.stacks[index].call, paths_.of(snapshot, index));
  }
  return entry->second;
}

Audit Audit::past_wrappers(const Judge& judge) const {
  Audit result(snapshots, options, paths_);
  std::set<std::string> faulty_calls;
  std::vector<StackOfProcess> free_paths;
  for (std::size_t process = 0; process < snapshots.size(); ++process) {
    const Snapshot& snapshot = snapshots[process];
    // Stack 0 stands for all that could not be recorded.
    for (ledger::Index index = 1; index < snapshot.stacks.size(); ++index) {
      const Standing standing = judge(process, index);
      if (standing == Standing::free) free_paths.emplace_back(process, index);
      if (standing != Standing::faulty) continue;
      faulty_calls.insert(snapshot.stacks[index].call);
      result.wrappers_.add_faulty(snapshot.stacks[index].call, paths_.of(snapshot, index));
    }
  }
  for (const auto& [process, index] : free_paths) {
    const std::string& call = snapshots[process].stacks[index].call;
    if (faulty_calls.contains(call))
      result.wrappers_.add_free(call, paths_.of(snapshots[process], index));
  }
  return result;
}

Audit Audit::past_wrappers(const std::set<StackOfProcess>& faulty) const {
  return past_wrappers([&](std::size_t process, ledger::Index stack) {
    return faulty_if(faulty.contains({process, stack}));
  });
}

void Audit::mark_wrappers(std::vector<Part>& parts,
                          bool (*is_free)(const ledger::StackRecord&)) const {
  Wrappers wrappers = wrappers_;
  std::set<std::string> faulty_calls;
  for (const Part& part : parts) {
    for (const Related* path : part.with_role(Role::path)) {
      faulty_calls.insert(path->call);
      wrappers.add_faulty(path->call, path->stack);
    }
  }
  // A faulty path never parts from itself, so it shows nothing if it is among these.
  for (const Snapshot& snapshot : snapshots) {
    for (ledger::Index index = 1; index < snapshot.stacks.size(); ++index) {
      const RawStack& stack = snapshot.stacks[index];
      if (faulty_calls.contains(stack.call) && is_free(stack.counts))
        wrappers.add_free(stack.call, paths_.of(snapshot, index));
    }
  }
  for (Part& part : parts) {
    for (Related& path : part.related) {
      // A failed call keeps the site of its own finding.
      if (path.role != Role::failed) path.stack = wrappers.marked(path.call, std::move(path.stack));
    }
  }
}

}  // namespace clleak
