#include "tools/cli/evidence/kept_alive.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace clleak {
namespace {

// The types of the released objects on the way to one, and then its own.
using Chain = std::vector<ObjectType>;

bool is_released(const ledger::ObjectRecord& object) {
  return object.references == 0 && object.type != ObjectType::link;
}

// The longest chain to each record that the roots lead to.
std::map<ledger::Index, Chain> chains_from(const Snapshot& snapshot,
                                           std::vector<ledger::Index> roots) {
  constexpr std::size_t longest_chain = 8;  // a damaged ledger may loop
  std::sort(roots.begin(), roots.end());
  roots.erase(std::unique(roots.begin(), roots.end()), roots.end());
  std::vector<std::pair<ledger::Index, Chain>> pending;
  pending.reserve(roots.size());
  for (const ledger::Index root : roots) pending.emplace_back(root, Chain());

  std::map<ledger::Index, Chain> chains;
  while (!pending.empty()) {
    auto [index, chain] = std::move(pending.back());
    pending.pop_back();
    const ledger::ObjectRecord& object = snapshot.objects[index];
    if (is_released(object)) chain.push_back(object.type);
    if (!ledger::in_use(object.sequence) || chain.size() > longest_chain) continue;
    const auto [known, is_new] = chains.try_emplace(index, chain);
    if (!is_new && known->second.size() >= chain.size()) continue;
    known->second = chain;
    std::vector<ledger::Index> kept;
    add_kept_alive(snapshot, object, kept);
    for (const ledger::Index next : kept) pending.emplace_back(next, chain);
  }
  return chains;
}

}  // namespace

// An event's link to its queue only leads to the context: no runtime has to keep the queue for it.
void add_kept_alive(const Snapshot& snapshot, const ledger::ObjectRecord& object,
                    std::vector<ledger::Index>& kept) {
  for (ledger::Index index : object.keeps_alive) {
    const ledger::ObjectRecord& target = snapshot.objects[index];
    if (object.type == ObjectType::event && target.type == ObjectType::queue)
      index = target.keeps_alive.front();
    if (index != 0 && (kept.empty() || kept.back() != index)) kept.push_back(index);
  }
}

std::vector<std::vector<KeptAlive>> kept_alive_by(const Snapshot& snapshot, std::size_t process,
                                                  std::vector<std::vector<ledger::Index>> roots) {
  // Objects form a group if the same parts keep them alive in the same ways.
  using Keepers = std::vector<std::pair<std::size_t, Chain>>;
  std::map<ledger::Index, Keepers> keepers_by_object;
  for (std::size_t part = 0; part < roots.size(); ++part) {
    for (auto& [index, chain] : chains_from(snapshot, std::move(roots[part]))) {
      if (is_released(snapshot.objects[index]))
        keepers_by_object[index].emplace_back(part, std::move(chain));
    }
  }
  std::map<Keepers, ObjectTotal> groups;
  for (const auto& [index, keepers] : keepers_by_object)
    groups[keepers].add({snapshot.objects[index].type, 1, snapshot.objects[index].bytes});

  std::vector<std::vector<KeptAlive>> kept(roots.size());
  std::uint64_t group = 0;
  for (const auto& [keepers, objects] : groups) {
    for (const auto& [part, chain] : keepers)
      kept[part].push_back({process, group, {chain.begin(), chain.end() - 1}, objects});
    ++group;
  }
  return kept;
}

}  // namespace clleak
