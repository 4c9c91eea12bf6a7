#include "tools/cli/findings/held_objects.hpp"

#include <algorithm>
#include <map>

#include "tools/cli/findings/path_counts.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

using ledger::Index;
using ledger::ObjectRecord;
using ledger::ObjectType;

// An event's link to its queue only leads to the context: no runtime has to keep the queue for it.
void add_kept_alive(const Snapshot& snapshot, const ObjectRecord& object, std::set<Index>& kept) {
  for (const Index index : object.keeps_alive) {
    const ObjectRecord& target = snapshot.objects[index];
    const bool skip = object.type == ObjectType::event && target.type == ObjectType::queue;
    kept.insert(skip ? target.keeps_alive.front() : index);
  }
}

std::map<std::pair<Index, ObjectType>, HeldFromStack> tally(const Snapshot& snapshot) {
  std::map<std::pair<Index, ObjectType>, HeldFromStack> tallies;
  for (const ObjectRecord& object : snapshot.objects) {
    if (!is_held(object)) continue;
    HeldFromStack& held = tallies[{object.stack, object.type}];
    held.span.add({1, object.tick, object.tick, object.time, object.time});
    held.bytes += object.bytes();
    held.references += object.references;
    held.retained = held.retained || object.retained != 0;
    held.kernel_names.insert(object.kernel_name);
    add_kept_alive(snapshot, object, held.keeps_alive);
  }
  return tallies;
}

// The released objects that the site's objects keep alive, directly or not.
std::vector<Held> holds_of(const Audit& audit, const HeldFromSite& site) {
  std::map<std::size_t, std::set<Index>> pending_by_process;
  for (const HeldFromStack& held : site.stacks) {
    pending_by_process[held.process].insert(held.keeps_alive.begin(), held.keeps_alive.end());
  }
  std::map<ObjectType, Held, std::greater<>> by_type;  // the context, which all keep alive, is last
  for (auto& [process, pending] : pending_by_process) {
    const Snapshot& snapshot = audit.snapshots[process];
    std::set<Index> visited;
    while (!pending.empty()) {
      const Index index = pending.extract(pending.begin()).value();
      const ObjectRecord& object = snapshot.objects[index];
      if (!ledger::in_use(object.sequence) || !visited.insert(index).second) continue;
      add_kept_alive(snapshot, object, pending);
      if (object.references != 0 || object.type == ObjectType::link) continue;
      Held& held = by_type[object.type];
      held = {std::string(words_for(object.type).name), held.count + 1,
              held.bytes + object.bytes()};
    }
  }
  std::vector<Held> holds;
  holds.reserve(by_type.size());
  for (auto& [type, held] : by_type) holds.push_back(std::move(held));
  return holds;
}

}  // namespace

void CreationSpan::add(const CreationSpan& other) {
  count += other.count;
  first_tick = std::min(first_tick, other.first_tick);
  last_tick = std::max(last_tick, other.last_tick);
  first_time = std::min(first_time, other.first_time);
  last_time = std::max(last_time, other.last_time);
}

std::vector<HeldFromSite> held_objects(const Audit& audit, std::initializer_list<Ending> endings) {
  std::map<std::pair<std::string, ObjectType>, HeldFromSite> by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const Snapshot& snapshot = audit.snapshots[process];
    if (std::ranges::count(endings, snapshot.process.ended) == 0) continue;
    for (auto& [key, held] : tally(snapshot)) {
      held.process = process;
      held.stack = key.first;
      HeldFromSite& site = by_site[{site_key(audit.paths.of(snapshot, held.stack)), key.second}];
      site.type = key.second;
      site.stacks.push_back(std::move(held));
    }
  }
  std::vector<HeldFromSite> sites;
  sites.reserve(by_site.size());
  for (auto& [key, site] : by_site) sites.push_back(std::move(site));
  return sites;
}

Finding describe_held(const Audit& audit, const HeldFromSite& site) {
  Finding finding;
  finding.object = words_for(site.type).name;
  PathCounts paths(audit);
  for (const HeldFromStack& held : site.stacks) {
    finding.count += held.span.count;
    finding.bytes += held.bytes;
    finding.figures["references"] += held.references;
    finding.figures["created"] +=
        audit.snapshots[held.process].stacks[held.stack].counts.created.count;
    paths.add(held.process, held.stack, {held.span.count, held.bytes});
    for (const Index name : held.kernel_names) paths.add_kernel(held.process, name);
  }
  paths.describe(finding, "path");
  finding.holds = holds_of(audit, site);
  return finding;
}

}  // namespace clleak
