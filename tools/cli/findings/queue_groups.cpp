#include "tools/cli/findings/queue_groups.hpp"

#include <algorithm>
#include <map>

#include "tools/cli/findings/path_counts.hpp"

namespace clleak {
namespace {

using Weight = std::uint64_t ledger::EnqueueSiteRecord::*;

struct Gathered {
  explicit Gathered(const Audit& audit) : enqueued(audit), created(audit) {}

  std::vector<const ledger::QueueRecord*> queues;
  PathCounts enqueued;
  PathCounts created;
};

// Nothing if no site has any weight.
std::optional<std::string> busiest_site(const Audit& audit, const Snapshot& snapshot,
                                        const QueueSnapshot& queue, Weight weight) {
  std::map<std::string, std::uint64_t> by_site;
  for (const auto& site : queue.sites) {
    if (site.*weight > 0) by_site[site_key(audit.paths.of(snapshot, site.stack))] += site.*weight;
  }
  if (by_site.empty()) return {};
  return std::ranges::max_element(by_site, {}, [](const auto& site) { return site.second; })->first;
}

Finding describe(const Gathered& gathered, const std::string& site) {
  Finding finding;
  finding.object = "queue";
  finding.figures["queues"] = gathered.queues.size();
  gathered.enqueued.describe(finding, "enqueued");
  // The busiest site leads even if its commands are spread over several paths.
  const auto first = std::ranges::find(finding.related, site,
                                       [](const Related& path) { return site_key(path.stack); });
  std::rotate(finding.related.begin(), first, std::next(first));
  finding.stack = finding.related.front().stack;
  for (Related& creation : gathered.created.as_related("created")) {
    if (!creation.stack.empty()) finding.related.push_back(std::move(creation));
  }
  return finding;
}

}  // namespace

std::vector<QueueGroup> group_queues(
    const Audit& audit,
    const std::function<bool(const Snapshot&, const ledger::QueueRecord&)>& select, Weight weight) {
  std::map<std::string, Gathered> by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const Snapshot& snapshot = audit.snapshots[process];
    for (const QueueSnapshot& queue : snapshot.queues) {
      if (!select(snapshot, queue.record)) continue;
      const std::optional<std::string> busiest = busiest_site(audit, snapshot, queue, weight);
      if (!busiest) continue;
      Gathered& gathered = by_site.try_emplace(*busiest, audit).first->second;
      gathered.queues.push_back(&queue.record);
      gathered.created.add(process, queue.record.stack, 1);
      for (const auto& site : queue.sites) {
        if (site.*weight == 0) continue;
        gathered.enqueued.add(process, site.stack, site.*weight);
        gathered.enqueued.add_kernel(process, site.kernel_name);
      }
    }
  }
  std::vector<QueueGroup> groups;
  groups.reserve(by_site.size());
  for (const auto& [site, gathered] : by_site)
    groups.push_back({gathered.queues, describe(gathered, site)});
  return groups;
}

}  // namespace clleak
