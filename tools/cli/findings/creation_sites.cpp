#include "tools/cli/findings/creation_sites.hpp"

#include <map>

#include "clleak/shared/object_words.hpp"
#include "tools/cli/findings/path_counts.hpp"

namespace clleak {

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
      by_site[{site_key(audit.paths.of(snapshot, stack)), *type}].push_back(creator);
    }
  }
  std::vector<CreationSite> sites;
  sites.reserve(by_site.size());
  for (auto& [key, site] : by_site) sites.push_back(std::move(site));
  return sites;
}

Finding describe_site(const Audit& audit, const CreationSite& site,
                      const std::function<ledger::Amount(const ledger::StackRecord&)>& amount_of) {
  Finding finding;
  finding.object = words_for(site.front().type).name;
  PathCounts paths(audit);
  for (const Creator& creator : site) {
    const ledger::Amount amount = amount_of(*creator.counts);
    finding.count += amount.count;
    finding.bytes += amount.bytes;
    paths.add(creator.process, creator.stack, amount);
    for (const QueueSnapshot& queue : audit.snapshots[creator.process].queues) {
      for (const auto& enqueue : queue.sites) {
        if (enqueue.stack == creator.stack)
          paths.add_kernel(creator.process, creator.stack, enqueue.kernel_name, enqueue.enqueued);
      }
    }
  }
  paths.describe(finding, "path");
  return finding;
}

}  // namespace clleak
