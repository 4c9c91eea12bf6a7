#include "tools/cli/evidence/audit.hpp"

#include <string>
#include <vector>

#include "tools/cli/symbols/libraries.hpp"

namespace clleak {

Audit::Audit(std::span<const Snapshot> all, const Options& settings, CallPaths& paths)
    : snapshots(all), options(settings), paths_(paths), wrappers_(settings.wrappers) {}

const Stack& Audit::stack(std::size_t process, ledger::Index index) const {
  const auto [entry, is_new] = marked_.try_emplace({process, index});
  if (is_new) {
    const Snapshot& snapshot = snapshots[process];
    entry->second = wrappers_.marked(snapshot.stacks[index].call, paths_.of(snapshot, index));
    if (passes_libraries_) entry->second = past_libraries(std::move(entry->second));
  }
  return entry->second;
}

Stack Audit::stack_of(std::size_t process, const RawStack& raw) const {
  return wrappers_.marked(raw.call, paths_.of(snapshots[process], raw));
}

void Audit::for_each_stack(const std::function<void(std::size_t, ledger::Index)>& visit) const {
  for (std::size_t process = 0; process < snapshots.size(); ++process) {
    // Stack 0 stands for all that could not be recorded.
    for (ledger::Index index = 1; index < snapshots[process].stacks.size(); ++index)
      visit(process, index);
  }
}

Audit Audit::past_wrappers(const Judge& judge) const {
  Audit result(snapshots, options, paths_);
  std::vector<StackOfProcess> free_paths;
  for_each_stack([&](std::size_t process, ledger::Index index) {
    const Standing standing = judge(process, index);
    if (standing == Standing::free) free_paths.emplace_back(process, index);
    if (standing == Standing::faulty)
      result.wrappers_.add_faulty(snapshots[process].stacks[index].call,
                                  paths_.of(snapshots[process], index));
  });
  for (const auto& [process, index] : free_paths) add_free(process, index, result.wrappers_);
  return result;
}

// A stack can show only the wrappers of its own function, and to look it up costs symbols.
void Audit::add_free(std::size_t process, ledger::Index index, Wrappers& wrappers) const {
  const std::string& call = snapshots[process].stacks[index].call;
  if (wrappers.has_faulty(call)) wrappers.add_free(call, paths_.of(snapshots[process], index));
}

Audit Audit::past_wrappers(const std::set<StackOfProcess>& faulty) const {
  return past_wrappers([&](std::size_t process, ledger::Index stack) {
    return faulty_if(faulty.contains({process, stack}));
  });
}

Audit Audit::with_users_lines() const {
  Audit result = *this;
  result.passes_libraries_ = true;
  result.marked_.clear();
  return result;
}

void Audit::mark_wrappers(std::vector<Part>& parts,
                          bool (*is_free)(const ledger::StackRecord&)) const {
  Wrappers wrappers = wrappers_;
  for (const Part& part : parts) {
    for (const Related* path : part.with_role(Role::path))
      wrappers.add_faulty(path->call, path->stack);
  }
  // A faulty path never parts from itself, so it shows nothing if it is among these.
  for_each_stack([&](std::size_t process, ledger::Index index) {
    if (is_free(snapshots[process].stacks[index].counts)) add_free(process, index, wrappers);
  });
  for (Part& part : parts) {
    for (Related& path : part.related) {
      // A failed call keeps the site of its own finding.
      if (path.role != Role::failed) path.stack = wrappers.marked(path.call, std::move(path.stack));
    }
  }
}

}  // namespace clleak
