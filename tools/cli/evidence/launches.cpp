#include "tools/cli/evidence/launches.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {
namespace {

using ledger::Index;
using ledger::LaunchRecord;

// The commands from one stack, with one kernel, on one queue.
struct UnwaitedSite {
  Index stack;
  Index kernel_name;
  std::uint64_t count;
  const ledger::Launch* sizes;  // null if it is no launch, or they are unknown
};

void add_sizes(const Audit& audit, const ledger::Launch& sizes, Related& enqueue, Part& part) {
  enqueue.work_size.assign(sizes.work_size().begin(), sizes.work_size().end());
  for (const ledger::Launch::Argument& argument : sizes.arguments()) {
    Related& path = part.related.emplace_back(path_of(audit, Role::created, part.processes.front(),
                                                      argument.created, {1, argument.bytes}));
    path.object = argument.type;
    path.launch = enqueue.launch;
    path.argument = argument.index;
  }
}

void add_sites(const Audit& audit, std::vector<UnwaitedSite> sites, Part& part) {
  constexpr std::size_t most_sites = 64;
  std::ranges::stable_sort(sites, std::greater(), [](const UnwaitedSite& site) {
    return std::tuple(site.sizes != nullptr ? site.sizes->shortfall() : 0, site.kernel_name != 0,
                      site.count);
  });
  sites.resize(std::min(sites.size(), most_sites));
  std::uint32_t launches = 0;
  for (const auto& [stack, kernel_name, count, sizes] : sites) {
    Related path =
        path_of(audit, Role::enqueued, part.processes.front(), stack, {count, 0}, kernel_name);
    if (kernel_name != 0) path.launch = ++launches;
    if (sizes != nullptr) add_sizes(audit, *sizes, path, part);
    for (const std::string& kernel : path.kernels) {
      if (std::ranges::count(part.kernels, kernel) == 0) part.kernels.push_back(kernel);
    }
    part.related.push_back(std::move(path));
  }
  if (launches != 0)
    part.command = command_to_type(audit.snapshots[part.processes.front()].process);
}

using SiteOfQueue = std::tuple<Index, Index, Index>;  // the queue, the stack and the kernel's name

// A site's latest launch, unless an earlier one that may still have run looks worse.
std::map<SiteOfQueue, const LaunchRecord*> launches_by_site(const Snapshot& snapshot) {
  std::map<Index, std::uint64_t> open_from;
  for (const QueueSnapshot& queue : snapshot.queues)
    open_from[queue.index] = queue.record.open_from;
  const auto rank = [&](const LaunchRecord& record) {
    const bool is_open = record.number >= open_from[record.launch.queue];
    return std::pair(is_open ? record.launch.shortfall() : 0, record.number);
  };
  std::map<SiteOfQueue, const LaunchRecord*> by_site;
  for (const LaunchRecord& record : snapshot.launches) {
    if (record.failed_wait != 0) continue;
    const ledger::Launch& launch = record.launch;
    const LaunchRecord*& shown = by_site[{launch.queue, launch.stack, launch.kernel_name}];
    if (shown == nullptr || rank(record) > rank(*shown)) shown = &record;
  }
  return by_site;
}

// Whether its queue has yet to count it.
bool is_being_enqueued(const Snapshot& snapshot, const LaunchRecord& record,
                       std::span<const ThreadCall> under_way) {
  const auto queue = std::ranges::find(snapshot.queues, record.launch.queue, &QueueSnapshot::index);
  return std::ranges::count(under_way, record.launch.stack, &ThreadCall::stack) != 0 &&
         (queue == snapshot.queues.end() || record.number >= queue->record.open_from);
}

}  // namespace

void add_unwaited_commands(const Audit& audit, std::span<const ThreadCall> under_way, Part& part) {
  const Snapshot& snapshot = audit.snapshots[part.processes.front()];
  std::map<SiteOfQueue, const LaunchRecord*> launches = launches_by_site(snapshot);
  std::vector<UnwaitedSite> sites;
  for (const QueueSnapshot& queue : snapshot.queues) {
    for (const ledger::EnqueueSiteRecord& site : queue.sites) {
      if (site.unwaited == 0) continue;
      const auto launch = launches.extract({queue.index, site.stack, site.kernel_name});
      sites.push_back({site.stack, site.kernel_name, site.unwaited,
                       launch ? &launch.mapped()->launch : nullptr});
    }
  }
  for (const auto& [site, record] : launches) {
    if (is_being_enqueued(snapshot, *record, under_way))
      sites.push_back({record->launch.stack, record->launch.kernel_name, 1, &record->launch});
  }
  add_sites(audit, std::move(sites), part);
}

void add_launches_of(const Audit& audit, const ledger::FailureRecord& failure, Part& part) {
  if (failure.launches == 0) return;
  std::vector<UnwaitedSite> sites;
  for (const LaunchRecord& record : audit.snapshots[part.processes.front()].launches) {
    if (record.failed_wait == failure.launches)
      sites.push_back(
          {record.launch.stack, record.launch.kernel_name, record.unwaited, &record.launch});
  }
  add_sites(audit, std::move(sites), part);
}

}  // namespace clleak
