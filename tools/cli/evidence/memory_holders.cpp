#include "tools/cli/evidence/memory_holders.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "tools/cli/evidence/last_users.hpp"

namespace clleak {
namespace {

// Each costs a symbol lookup, and even a clean run has a peak.
constexpr std::size_t most_holders = 500;

std::vector<HeldByStack> holders_at_peak(const Snapshot& snapshot) {
  std::vector<ledger::Holding> holdings;
  for (ledger::Index stack = 0; stack < snapshot.stacks.size(); ++stack) {
    const auto [count, bytes] = snapshot.stacks[stack].counts.memory.held_at(snapshot.peak);
    if (bytes != 0) holdings.push_back({stack, static_cast<std::uint32_t>(count), bytes});
  }
  return holders_in(snapshot, holdings);
}

// The stacks of each line that would lose its rank if its memory were divided among its callers: it
// has more than some other line, and none of them does. Only a line with a tenth of all the memory
// counts.
std::set<ledger::Index> spread_thin(const Audit& audit, const Audit& past_wrappers,
                                    std::size_t process, const std::vector<HeldByStack>& holders) {
  struct Line {
    std::uint64_t bytes = 0;
    std::uint64_t largest_share = 0;
    std::map<std::string, std::uint64_t> by_caller;
    std::vector<ledger::Index> stacks;
  };
  std::map<std::string, Line> lines;
  std::uint64_t total = 0;
  for (const auto& [stack, objects] : holders) {
    Line& line = lines[site_key(audit.stack(process, stack))];
    std::uint64_t& share = line.by_caller[site_key(past_wrappers.stack(process, stack))];
    line.largest_share = std::max(line.largest_share, share += objects.bytes);
    line.bytes += objects.bytes;
    line.stacks.push_back(stack);
    total += objects.bytes;
  }
  std::set<ledger::Index> stacks;
  for (const auto& entry : lines) {
    const Line& line = entry.second;
    const auto would_outrank_it = [&](const auto& other) {
      return other.second.largest_share > line.largest_share && other.second.bytes < line.bytes;
    };
    if (line.bytes >= total / 10 && std::ranges::any_of(lines, would_outrank_it))
      stacks.insert(line.stacks.begin(), line.stacks.end());
  }
  return stacks;
}

}  // namespace

std::vector<HeldByStack> holders_in(const Snapshot& snapshot,
                                    std::span<const ledger::Holding> holdings) {
  std::vector<HeldByStack> holders;
  for (const auto& [stack, count, bytes] : holdings)
    holders.push_back({stack, {snapshot.stacks[stack].counts.type, count, bytes}});
  std::ranges::stable_sort(holders, std::greater(),
                           [](const HeldByStack& holder) { return holder.objects.weight(); });
  std::map<Object, ObjectTotal> rest;
  for (; holders.size() > most_holders; holders.pop_back())
    rest[holders.back().objects.object].add(holders.back().objects);
  for (const auto& [type, objects] : rest) holders.push_back({0, objects});
  return holders;
}

Audit past_wrappers_of_holders(const Audit& audit, std::size_t process,
                               const std::vector<HeldByStack>& holders) {
  const Snapshot& snapshot = audit.snapshots[process];
  std::map<Object, ObjectTotal> totals;
  for (const HeldByStack& holder : holders) totals[holder.objects.object].add(holder.objects);
  std::set<ledger::Index> large;
  for (const auto& [stack, objects] : holders) {
    if (objects.weight() >= totals[objects.object].weight() / 100) large.insert(stack);
  }
  std::set<ledger::Index> failed;
  for (const ledger::FailureRecord& failure : snapshot.failures) failed.insert(failure.stack);
  const auto judged = [&](const std::set<ledger::Index>& undivided) {
    std::size_t free_paths = 0;
    return audit.past_wrappers([&](std::size_t other, ledger::Index stack) {
      const ledger::StackRecord& counts = audit.snapshots[other].stacks[stack].counts;
      if (other != process || (counts.created.count == 0 && !failed.contains(stack)) ||
          undivided.contains(stack))
        return Standing::unknown;
      if (large.contains(stack)) return Standing::faulty;
      return ++free_paths <= most_holders ? Standing::free : Standing::unknown;
    });
  };
  Audit divided = judged({});
  const std::set<ledger::Index> thin = spread_thin(audit, divided, process, holders);
  if (thin.empty()) return divided;
  return judged(thin);
}

Audit past_wrappers_of_memory(const Audit& audit, std::size_t process) {
  return past_wrappers_of_holders(audit, process, holders_at_peak(audit.snapshots[process]))
      .with_users_lines();
}

std::vector<ObjectsFrom> paths_at_peak(const Audit& by_memory, std::size_t process) {
  const Snapshot& snapshot = by_memory.snapshots[process];
  const LastUsers users = LastUsers::at_peak(by_memory, process);
  std::vector<ObjectsFrom> paths;
  std::map<std::pair<std::string, Object>, std::size_t> positions;
  for (const auto& [index, objects] : holders_at_peak(snapshot)) {
    // Copies of one line, as from unrolling, have a stack each.
    Stack stack = shortened(by_memory.stack(process, index),
                            static_cast<std::size_t>(by_memory.options.num_callers));
    const auto [position, is_new] =
        positions.try_emplace({path_key(stack), objects.object}, paths.size());
    if (is_new) paths.push_back({{}, std::move(stack)});
    paths[position->second].objects.add(objects);
    add_last_uses(paths[position->second].last_uses, users.of(index, objects.bytes));
  }
  std::ranges::stable_sort(paths, std::greater(),
                           [](const ObjectsFrom& path) { return path.objects.bytes; });
  return paths;
}

}  // namespace clleak
