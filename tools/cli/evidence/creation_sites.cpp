#include "tools/cli/evidence/creation_sites.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace clleak {

Audit past_wrappers_of_creators(const Audit& audit,
                                const std::function<Standing(const Creator&)>& judge) {
  return audit.past_wrappers([&](std::size_t process, ledger::Index stack) {
    const ledger::StackRecord& counts = audit.snapshots[process].stacks[stack].counts;
    return counts.created.count > 0 ? judge({process, stack, &counts, counts.type})
                                    : Standing::unknown;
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
  return sites_by_type(audit, [&](const Creator& creator) {
    return creator.counts->created.count > 0 && select(creator)
               ? std::optional(creator.counts->type)
               : std::nullopt;
  });
}

std::vector<CreationSite> sites_by_type(
    const Audit& audit,
    const std::function<std::optional<ledger::ObjectType>(const Creator&)>& type_of) {
  std::map<std::pair<std::string, ledger::ObjectType>, CreationSite> by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const Snapshot& snapshot = audit.snapshots[process];
    // Stack 0 stands for all that could not be recorded.
    for (ledger::Index stack = 1; stack < snapshot.stacks.size(); ++stack) {
      Creator creator{process, stack, &snapshot.stacks[stack].counts};
      const std::optional<ledger::ObjectType> type = type_of(creator);
      if (!type) continue;
      creator.type = *type;
      by_site[{site_key(audit.stack(process, stack)), *type}].push_back(creator);
    }
  }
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
  Part part = part_of(audit, creator.process, creator.stack, amount);
  for (const auto& kernel : launches) part.kernels.push_back(kernel.first);
  std::stable_sort(
      part.kernels.begin(), part.kernels.end(),
      [&](const auto& one, const auto& other) { return launches[one] > launches[other]; });
  part.related.front().kernels = part.kernels;
  return part;
}

std::vector<Finding> findings_at(const Audit& audit, const std::vector<CreationSite>& sites,
                                 Kind kind, Severity severity,
                                 const std::function<Part(const Creator&)>& part_for) {
  std::vector<Finding> findings;
  for (const CreationSite& site : sites) {
    std::vector<Part> parts;
    for (const Creator& creator : site) parts.push_back(part_for(creator));
    findings.push_back(finding_of(audit, kind, severity, site.front().type, std::move(parts)));
  }
  return findings;
}

std::vector<Finding> live_by_site(const Audit& whole, std::size_t process) {
  // A path that turns its objects over may have one alive at this moment, and must not move the
  // site back and forth between readings.
  const Audit audit = past_wrappers_of_creators(whole, [&](const Creator& creator) {
    if (creator.process != process) return Standing::unknown;
    return faulty_if(creator.counts->live().count > creator.counts->released.count);
  });
  const auto select = [&](const Creator& creator) {
    return creator.process == process && creator.counts->live().count > 0;
  };
  const auto part_for = [&](const Creator& creator) {
    return part_of(audit, process, creator.stack, creator.counts->live());
  };
  return findings_at(audit, creation_sites(audit, select), {}, Severity::note, part_for);
}

}  // namespace clleak
