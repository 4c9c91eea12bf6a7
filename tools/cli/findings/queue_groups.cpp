#include "tools/cli/findings/queue_groups.hpp"

#include <algorithm>
#include <map>

#include "tools/cli/findings/path_counts.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

struct Gathered {
  explicit Gathered(const Audit& audit) : enqueued(audit), created(audit) {}

  std::vector<std::size_t> sets;
  std::uint64_t queues = 0;
  PathCounts enqueued;
  PathCounts created;
};

// Nothing if no site has any weight.
std::optional<std::string> busiest_site(const Audit& audit, const QueueSet& set, SiteFigure count) {
  std::map<std::string, std::uint64_t> by_site;
  for (const QueueSnapshot* queue : set.queues) {
    for (const auto& site : queue->sites) {
      if (site.*set.weight == 0 || site.*count == 0) continue;
      by_site[site_key(audit.paths.of(audit.snapshots[set.process], site.stack))] +=
          site.*set.weight;
    }
  }
  if (by_site.empty()) return {};
  return std::ranges::max_element(by_site, {}, [](const auto& site) { return site.second; })->first;
}

Finding describe(const Gathered& gathered, const std::string& site) {
  Finding finding;
  finding.object = "queue";
  finding.figures["queues"] = gathered.queues;
  gathered.enqueued.describe(finding, "enqueued");
  if (finding.kernels.size() > 1) {
    std::vector<std::string> shares;
    for (const auto& [name, count] : gathered.enqueued.kernels())
      shares.push_back(with_commas(count) + "x " + name);
    finding.details.push_back({"busiest", listed(shares)});
  }
  // The busiest site leads even if its commands are spread over several paths.
  const auto first = std::ranges::find(finding.related, site,
                                       [](const Related& path) { return site_key(path.stack); });
  std::rotate(finding.related.begin(), first, std::next(first));
  finding.stack = finding.related.front().stack;
  gathered.created.add_to(finding, "created");
  return finding;
}

}  // namespace

std::vector<QueueGroup> group_queues(const Audit& audit, const std::vector<QueueSet>& sets,
                                     SiteFigure count) {
  std::map<std::string, Gathered> by_site;
  for (std::size_t place = 0; place < sets.size(); ++place) {
    const QueueSet& set = sets[place];
    const std::optional<std::string> busiest = busiest_site(audit, set, count);
    if (!busiest) continue;
    Gathered& gathered = by_site.try_emplace(*busiest, audit).first->second;
    gathered.sets.push_back(place);
    for (const QueueSnapshot* queue : set.queues) {
      gathered.queues += queue->record.queues;
      gathered.created.add(set.process, queue->record.stack, queue->record.queues);
      for (const auto& site : queue->sites) {
        if (site.*count == 0) continue;
        gathered.enqueued.add(set.process, site.stack, {site.*count, 0}, site.kernel_name);
      }
    }
  }
  std::vector<QueueGroup> groups;
  groups.reserve(by_site.size());
  for (const auto& [site, gathered] : by_site)
    groups.push_back({gathered.sets, describe(gathered, site)});
  return groups;
}

}  // namespace clleak
