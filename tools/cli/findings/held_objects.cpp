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
void add_kept_alive(const Snapshot& snapshot, const ObjectRecord& object,
                    std::vector<Index>& kept) {
  for (Index index : object.keeps_alive) {
    const ObjectRecord& target = snapshot.objects[index];
    if (object.type == ObjectType::event && target.type == ObjectType::queue)
      index = target.keeps_alive.front();
    if (index != 0 && (kept.empty() || kept.back() != index)) kept.push_back(index);
  }
}

using Origin = std::tuple<Index, ObjectType, Index>;  // stack, type and kernel name

std::map<Origin, HeldFromStack> tally(const Snapshot& snapshot) {
  std::map<Origin, HeldFromStack> tallies;
  for (const ObjectRecord& object : snapshot.objects) {
    if (!object.is_held()) continue;
    HeldFromStack& held = tallies[{object.stack, object.type, object.kernel_name}];
    held.span.add({1, object.tick, object.tick, object.time, object.time});
    held.bytes += object.bytes();
    held.references += object.references;
    held.retained = held.retained || object.retained != 0;
    if (object.name != 0) held.names.insert(object.name);
    add_kept_alive(snapshot, object, held.keeps_alive);
  }
  return tallies;
}

// By the types along the way to them.
using HeldByChain = std::map<std::vector<ObjectType>, Held>;

// The released objects that `kept` are or keep alive. Each is under the longest chain that leads to
// it.
void add_holds(const Snapshot& snapshot, std::vector<Index> kept, HeldByChain& holds) {
  constexpr std::size_t longest_chain = 8;  // a damaged ledger may loop
  std::map<Index, std::vector<ObjectType>> chains;
  std::ranges::sort(kept);
  kept.erase(std::unique(kept.begin(), kept.end()), kept.end());
  std::vector<std::pair<Index, std::vector<ObjectType>>> pending(kept.size());
  std::ranges::transform(kept, pending.begin(),
                         [](Index index) { return std::pair(index, std::vector<ObjectType>()); });
  while (!pending.empty()) {
    auto [index, chain] = std::move(pending.back());
    pending.pop_back();
    const ObjectRecord& object = snapshot.objects[index];
    if (object.references == 0 && object.type != ObjectType::link) chain.push_back(object.type);
    if (!ledger::in_use(object.sequence) || chain.size() > longest_chain) continue;
    const auto [known, is_new] = chains.try_emplace(index, chain);
    if (!is_new && known->second.size() >= chain.size()) continue;
    known->second = chain;
    kept.clear();
    add_kept_alive(snapshot, object, kept);
    for (const Index next : kept) pending.emplace_back(next, chain);
  }
  for (const auto& [index, chain] : chains) {
    const ObjectRecord& object = snapshot.objects[index];
    if (object.references != 0 || object.type == ObjectType::link) continue;
    Held& held = holds[chain];
    held = {std::string(words_for(object.type).name), held.count + 1, held.bytes + object.bytes()};
  }
}

void describe_holds(const Audit& audit, const HeldFromSite& site, Finding& finding) {
  std::map<std::size_t, std::vector<Index>> by_process;
  for (const HeldFromStack& held : site.stacks)
    std::ranges::copy(held.keeps_alive, std::back_inserter(by_process[held.process]));
  HeldByChain by_chain;
  for (auto& [process, kept] : by_process)
    add_holds(audit.snapshots[process], std::move(kept), by_chain);

  std::map<ObjectType, Held, std::greater<>> by_type;  // the context, which all keep alive, is last
  for (const auto& [chain, held] : by_chain) {
    finding.holds_tree.push_back({held, chain.size() - 1});
    Held& sum = by_type[chain.back()];
    sum = {held.object, sum.count + held.count, sum.bytes + held.bytes};
  }
  for (auto& [type, held] : by_type) finding.holds.push_back(std::move(held));
}

}  // namespace

void CreationSpan::add(const CreationSpan& other) {
  count += other.count;
  first_tick = std::min(first_tick, other.first_tick);
  last_tick = std::max(last_tick, other.last_tick);
  first_time = std::min(first_time, other.first_time);
  last_time = std::max(last_time, other.last_time);
}

std::vector<HeldFromSite> held_objects(const Audit& audit, const std::string& kind,
                                       std::initializer_list<Ending> endings) {
  std::map<std::pair<std::string, ObjectType>, HeldFromSite> by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const Snapshot& snapshot = audit.snapshots[process];
    if (std::ranges::count(endings, snapshot.process.ended) == 0) continue;
    for (auto& [key, held] : tally(snapshot)) {
      held.process = process;
      ObjectType type{};
      std::tie(held.stack, type, held.kernel_name) = key;
      const Stack& stack = audit.paths.of(snapshot, held.stack);
      if (audit.accepts(kind, words_for(type).name, stack, snapshot.names.at(held.kernel_name)))
        continue;
      HeldFromSite& site = by_site[{site_key(stack), type}];
      site.type = type;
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
  std::set<std::pair<std::size_t, Index>> counted;
  for (const HeldFromStack& held : site.stacks) {
    finding.count += held.span.count;
    finding.bytes += held.bytes;
    finding.figures["references"] += held.references;
    if (counted.emplace(held.process, held.stack).second)
      finding.figures["created"] +=
          audit.snapshots[held.process].stacks[held.stack].counts.created.count;
    paths.add(held.process, held.stack, {held.span.count, held.bytes}, held.kernel_name);
    for (const Index name : held.names) paths.add_name(held.process, name);
  }
  paths.describe(finding, "path");
  describe_holds(audit, site, finding);
  return finding;
}

}  // namespace clleak
