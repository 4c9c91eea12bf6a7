#include "tools/cli/evidence/creation_sites.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/cli/analysis/grouping.hpp"

namespace clleak {
namespace {

Creator creator_at(const Audit& audit, std::size_t process, ledger::Index stack) {
  const ledger::StackRecord& counts = audit.snapshots[process].stacks[stack].counts;
  return {process, stack, &counts, counts.type};
}

}  // namespace

Audit past_wrappers_of_creators(const Audit& audit,
                                const std::function<Standing(const Creator&)>& judge) {
  return audit.past_wrappers([&](std::size_t process, ledger::Index stack) {
    const Creator creator = creator_at(audit, process, stack);
    return creator.counts->created.count > 0 ? judge(creator) : Standing::unknown;
  });
}

void take_callers(const Audit& audit, CreationSite& site,
                  const std::function<bool(const Creator&)>& select,
                  const std::function<bool(const CreationSite&)>& take) {
  std::map<std::string, CreationSite> by_caller;
  for (const Creator& creator : std::exchange(site, {})) {
    const Stack& stack = audit.stack(creator.process, creator.stack);
    (has_wrapper(stack) && select(creator) ? by_caller[site_key(stack)] : site).push_back(creator);
  }
  for (const auto& [key, caller] : by_caller) {
    if (!take(caller)) site.insert(site.end(), caller.begin(), caller.end());
  }
}

std::vector<CreationSite> creation_sites(const Audit& audit,
                                         const std::function<bool(const Creator&)>& select) {
  std::map<std::pair<std::string, ledger::ObjectType>, CreationSite> by_site;
  audit.for_each_stack([&](std::size_t process, ledger::Index stack) {
    const Creator creator = creator_at(audit, process, stack);
    if (creator.counts->created.count > 0 && select(creator))
      by_site[{site_key(audit.stack(process, stack)), creator.type}].push_back(creator);
  });
  std::vector<CreationSite> sites;
  sites.reserve(by_site.size());
  for (auto& [key, site] : by_site) sites.push_back(std::move(site));
  return sites;
}

Part part_of(const Audit& audit, const Creator& creator, ledger::Amount amount) {
  const Snapshot& snapshot = audit.snapshots[creator.process];
  std::map<std::string, std::uint64_t> launches;
  for (const QueueSnapshot& queue : snapshot.queues) {
    for (const auto& site : queue.sites) {
      if (site.stack == creator.stack && site.kernel_name != 0)
        launches[snapshot.names.at(site.kernel_name)] += site.enqueued;
    }
  }
  Part part = part_of(audit, creator.process, creator.stack, creator.type, amount);
  for (const auto& kernel : launches) part.kernels.push_back(kernel.first);
  std::ranges::stable_sort(part.kernels, std::greater(),
                           [&](auto& name) { return launches[name]; });
  part.related.front().kernels = part.kernels;
  return part;
}

std::vector<Part> parts_from_stacks(
    const Audit& audit, const std::function<std::optional<Part>(const Creator&)>& part_for) {
  std::vector<Part> parts;
  audit.for_each_stack([&](std::size_t process, ledger::Index stack) {
    if (auto part = part_for(creator_at(audit, process, stack))) parts.push_back(std::move(*part));
  });
  return parts;
}

std::vector<Finding> live_by_site(const Audit& whole, std::size_t process) {
  // A path that turns its objects over may have one alive at this moment, and must not move the
  // site back and forth between readings.
  const Audit audit =
      past_wrappers_of_creators(whole, [&](const Creator& creator) {
        if (creator.process != process) return Standing::unknown;
        return faulty_if(creator.counts->live().count > creator.counts->released.count);
      }).with_users_lines();
  const auto part_for = [&](const Creator& creator) -> std::optional<Part> {
    if (creator.process != process || creator.counts->live().count == 0) return {};
    return part_of(audit, process, creator.stack, creator.type, creator.counts->live());
  };
  return findings_from(parts_from_stacks(audit, part_for), audit.options.num_callers);
}

}  // namespace clleak
