#include "tools/cli/evidence/suspects.hpp"

#include <algorithm>

namespace clleak {

Suspects::Suspects(const Audit& audit, std::size_t process) : audit_(audit), process_(process) {
  const Snapshot& snapshot = audit.snapshots[process];
  for (auto entry = snapshot.retain_history.begin(); entry != snapshot.retain_history.end();) {
    const ledger::Index index = entry->object;
    const ledger::ObjectRecord& object = snapshot.objects[index];
    ReferenceHistory history{{{object.stack, 1}}, {}};
    for (; entry != snapshot.retain_history.end() && entry->object == index; ++entry) {
      if (entry->retains > 0) history.acquired.emplace_back(entry->stack, entry->retains);
      if (entry->releases > 0) history.released.emplace_back(entry->stack, entry->releases);
    }
    Histories& histories = by_origin_[ObjectOrigin::of(object)];
    ++histories.objects[std::move(history)];
    histories.cut = histories.cut || object.history_is_cut != 0;
  }
}

// Each frame counts as its function and as its line, so a shared line weighs twice as much.
const std::vector<std::size_t>& Suspects::callers_of(ledger::Index stack) {
  const auto [entry, is_new] = callers_.try_emplace(stack);
  std::vector<std::size_t>& callers = entry->second;
  if (!is_new) return callers;
  const auto add = [&](const std::string& key) {
    callers.push_back(caller_numbers_.try_emplace(key, caller_numbers_.size()).first->second);
  };
  for (const Frame& frame : audit_.stack(process_, stack)) {
    if (frame.binding) continue;
    add(location_key(frame));
    if (!frame.function.empty()) add(frame.module + '\0' + frame.function);
  }
  std::ranges::sort(callers);
  return callers;
}

std::size_t Suspects::similarity(ledger::Index one, ledger::Index other) {
  const std::vector<std::size_t>& others = callers_of(other);
  return static_cast<std::size_t>(std::ranges::count_if(callers_of(one), [&](std::size_t caller) {
    return std::ranges::binary_search(others, caller);
  }));
}

void Suspects::add_to(Part& part, const ObjectOrigin& origin) {
  const Histories& histories = by_origin_[origin];
  std::map<std::pair<Role, ledger::Index>, std::uint64_t> calls_by_stack;
  for (const auto& entry : histories.objects) {
    const auto add = [&](Role role, std::span<const Calls::value_type> calls) {
      for (const auto& [stack, count] : calls)
        calls_by_stack[{role, stack}] += count * entry.second;
    };
    const ReferenceHistory& history = entry.first;
    add(Role::retained, std::span(history.acquired).subspan(1));
    add(Role::released, history.released);
    if (!histories.cut)
      add(Role::suspect,
          unpaired(history, [&](auto one, auto other) { return similarity(one, other); }));
  }
  for (const auto& [key, count] : calls_by_stack) {
    if (count > 0) add_related(part, path_of(audit_, key.first, process_, key.second, {count, 0}));
  }
  if (histories.cut) part.figures[Figure::too_many_paths] = 1;
}

}  // namespace clleak
