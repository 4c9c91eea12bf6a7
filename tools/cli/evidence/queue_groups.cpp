#include "tools/cli/evidence/queue_groups.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "tools/cli/analysis/totals.hpp"

namespace clleak {
namespace {

// What one call path has on some queues.
struct Share {
  std::uint64_t weight = 0;
  std::uint64_t peak_depth = 0;
  std::uint64_t enqueued = 0;

  // A path with a tenth of the busiest one's weight has the fault. So does a smaller one if most of
  // its commands were in flight at once, unless they are as few as a set-up has.
  [[nodiscard]] bool piles_up(std::uint64_t busiest_weight) const {
    constexpr std::uint64_t most_for_a_set_up = 16;
    return weight >= busiest_weight / 10 ||
           (peak_depth > most_for_a_set_up && peak_depth > enqueued / 2);
  }
};

// Nothing if no site has any weight.
std::optional<std::string> busiest_site(const Audit& audit, const QueueSet& set, SiteFigure count) {
  std::map<std::string, std::uint64_t> by_site;
  for (const QueueSnapshot* queue : set.queues) {
    for (const auto& site : queue->sites) {
      if (site.*set.weight != 0 && site.*count != 0)
        by_site[site_key(audit.stack(set.process, site.stack))] += site.*set.weight;
    }
  }
  if (by_site.empty()) return {};
  return std::ranges::max_element(by_site, {}, [](const auto& site) { return site.second; })->first;
}

void add_queue(const Audit& audit, std::size_t process, const QueueSnapshot& queue,
               SiteFigure count, Part& part) {
  const ledger::QueueRecord& record = queue.record;
  const std::uint64_t queues =
      count == &ledger::EnqueueSiteRecord::unwaited ? record.unwaited_queues : record.queues;
  part.figures[Figure::queues] += queues;
  add_related(part, path_of(audit, Role::created, process, record.stack, {queues, 0}));
  for (const auto& site : queue.sites) {
    if (site.*count == 0) continue;
    part.related.push_back(
        path_of(audit, Role::enqueued, process, site.stack, {site.*count, 0}, site.kernel_name));
    if (!part.related.back().call.empty()) part.calls.push_back(part.related.back().call);
  }
}

}  // namespace

Audit past_wrappers_of_enqueues(const Audit& audit, const std::vector<QueueSet>& sets) {
  std::map<StackOfProcess, Share> shares;
  std::map<std::size_t, std::uint64_t> most;  // by process
  for (const QueueSet& set : sets) {
    for (const QueueSnapshot* queue : set.queues) {
      for (const auto& site : queue->sites) {
        Share& share = shares[{set.process, site.stack}];
        share = {share.weight + site.*set.weight, share.peak_depth + site.peak_depth,
                 share.enqueued + site.enqueued};
        most[set.process] = std::max(most[set.process], share.weight);
      }
    }
  }
  // A single command that was never waited for is a fault, but it is no part of a pile.
  const bool each_counts =
      !sets.empty() && sets.front().weight == &ledger::EnqueueSiteRecord::unwaited;
  std::set<StackOfProcess> faulty;
  for (const auto& [stack, share] : shares) {
    if (share.weight > 0 && (each_counts || share.piles_up(most[stack.first])))
      faulty.insert(stack);
  }
  return audit.past_wrappers(faulty);
}

std::vector<QueueGroup> group_queues(const Audit& whole, const std::vector<QueueSet>& sets,
                                     SiteFigure count) {
  const Audit audit = past_wrappers_of_enqueues(whole, sets);
  std::map<std::pair<std::size_t, std::string>, QueueGroup> by_site;
  for (std::size_t index = 0; index < sets.size(); ++index) {
    const QueueSet& set = sets[index];
    const std::optional<std::string> busiest = busiest_site(audit, set, count);
    if (!busiest) continue;
    QueueGroup& group = by_site[{set.process, *busiest}];
    group.sets.push_back(index);

    for (const QueueSnapshot* queue : set.queues)
      add_queue(audit, set.process, *queue, count, group.part);
  }
  std::vector<QueueGroup> groups;
  for (auto& [key, group] : by_site) {
    Part& part = group.part;
    part.object = ObjectType::queue;
    part.processes = {key.first};
    part.related = summed_by_path(std::move(part.related), key.second);
    for (const auto& kernel : counts_by_kernel({&part, 1})) part.kernels.push_back(kernel.first);
    groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace clleak
