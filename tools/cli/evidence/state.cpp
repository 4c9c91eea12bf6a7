#include "tools/cli/evidence/state.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "tools/cli/evidence/creation_sites.hpp"

namespace clleak {

State state_of(const Audit& audit, std::size_t process) {
  constexpr std::size_t most_sites = 5;
  constexpr std::size_t most_paths = 500;
  const Snapshot& snapshot = audit.snapshots[process];
  State state;
  state.time = static_cast<std::uint64_t>(snapshot.alive_until) / 1000;
  state.memory = snapshot.memory;
  state.depth = snapshot.depth;
  state.proven_depth = snapshot.proven_depth;
  // The queues' own figures are exact, but count twice what two of them hold. Their total lags.
  for (const QueueSnapshot& queue : snapshot.queues)
    state.held_bytes += queue.record.load.held_bytes.now;
  const std::uint64_t in_all = snapshot.all_queues.held_bytes.now;
  if (state.held_bytes > in_all + snapshot.queues.size() * ledger::all_queues_byte_step)
    state.held_bytes = in_all;

  std::map<Object, ObjectTotal> by_type;
  for (const Finding& live : live_by_site(audit, process)) {
    for (const Related& path : live.related)
      state.paths.push_back({{live.object, path.count, path.bytes}, path.stack});
    state.sites.push_back({{live.object, live.count, live.bytes}, live.stack});
    by_type[live.object].add(state.sites.back().objects);
  }
  for (const auto& [type, total] : by_type) state.objects.push_back(total);

  const auto keep_largest = [](std::vector<ObjectsFrom>& sites, std::size_t most) {
    std::ranges::stable_sort(sites, std::greater(),
                             [](const ObjectsFrom& site) { return site.objects.weight(); });
    sites.resize(std::min(sites.size(), most));
  };
  keep_largest(state.sites, most_sites);
  keep_largest(state.paths, most_paths);
  return state;
}

}  // namespace clleak
