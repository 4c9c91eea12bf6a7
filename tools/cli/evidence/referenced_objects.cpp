#include "tools/cli/evidence/referenced_objects.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/evidence/error_paths.hpp"
#include "tools/cli/evidence/failure_sites.hpp"
#include "tools/cli/evidence/kept_alive.hpp"
#include "tools/cli/evidence/last_arguments.hpp"
#include "tools/cli/evidence/unwaited_users.hpp"

namespace clleak {
namespace {

struct Referenced {
  ObjectOrigin origin;
  Creations creations;
  std::uint64_t bytes = 0;
  std::uint64_t references = 0;
  std::set<ledger::Index> names;
  std::vector<ledger::Index> keeps_alive;
  std::set<ledger::Index> argument_sets;  // of kernels
  std::map<const QueueSnapshot*, std::uint64_t>
      in_use;  // by the queue of their last command, if that is open

  // `kernel` is the name of the kernel that it is, or that was made from it.
  void add(const Snapshot& snapshot, const ledger::ObjectRecord& object, ledger::Index kernel) {
    constexpr std::size_t largest_table = 256;
    if (kernel != 0 && creations.count < largest_table)
      creations.kernels.push_back(snapshot.names.at(kernel));
    if (object.type == ObjectType::kernel) argument_sets.insert(object.companion);
    const std::uint64_t millisecond =
        std::uint64_t{object.time} * (1000 / ledger::time_units_per_second);
    creations.add({.count = 1,
                   .first_call = object.call_number,
                   .last_call = object.call_number,
                   .first_millisecond = millisecond,
                   .last_millisecond = millisecond,
                   .calls_in_run = snapshot.calls,
                   .commands_in_run = snapshot.process.commands});
    bytes += object.bytes;
    references += object.references;
    if (object.name != 0) names.insert(object.name);
    add_kept_alive(snapshot, object, keeps_alive);
    if (object.bytes == 0 || !object.last_command) return;
    const auto queue = std::ranges::lower_bound(snapshot.queues, object.last_command.queue(), {},
                                                &QueueSnapshot::index);
    if (queue != snapshot.queues.end() && queue->index == object.last_command.queue() &&
        object.last_command.number() >= queue->record.open_from)
      ++in_use[&*queue];
  }
};

using SiteAndType = std::pair<std::string, ObjectType>;

std::map<SiteAndType, std::vector<Referenced>> referenced_in(const Audit& audit,
                                                             std::size_t process) {
  const Snapshot& snapshot = audit.snapshots[process];
  std::map<std::pair<ObjectOrigin, ObjectType>, Referenced> by_origin;
  std::map<ledger::Index, ledger::Index> kernel_of_program;
  for (const ledger::ObjectRecord& object : snapshot.objects) {
    if (object.type == ObjectType::kernel && object.references > 0)
      kernel_of_program.try_emplace(object.keeps_alive.front(), object.kernel_name);
  }
  for (ledger::Index index = 0; index < snapshot.objects.size(); ++index) {
    const ledger::ObjectRecord& object = snapshot.objects[index];
    if (!object.is_referenced()) continue;
    ledger::Index kernel = object.type == ObjectType::kernel ? object.kernel_name : 0;
    if (object.type == ObjectType::program) kernel = kernel_of_program[index];
    by_origin[{{process, object.stack, object.kernel_name}, object.type}].add(snapshot, object,
                                                                              kernel);
  }
  std::map<SiteAndType, std::vector<Referenced>> by_site;
  for (auto& [key, objects] : by_origin) {
    objects.origin = key.first;
    by_site[{site_key(audit.stack(process, key.first.stack)), key.second}].push_back(
        std::move(objects));
  }
  return by_site;
}

// `all` are the objects of one process from this site.
void add_parts(const Audit& audit, std::vector<Referenced>& all, ReferencedAtSite& site) {
  constexpr std::uint64_t milliseconds_for_a_rate = 5000;
  const std::size_t process = all.front().origin.process;
  const Snapshot& snapshot = audit.snapshots[process];
  Creations span;
  std::vector<std::vector<ledger::Index>> roots;
  for (Referenced& objects : all) {
    span.add(objects.creations);
    roots.push_back(std::move(objects.keeps_alive));
  }
  const bool is_brief = span.last_millisecond - span.first_millisecond < milliseconds_for_a_rate;
  std::vector<std::vector<KeptAlive>> kept = kept_alive_by(snapshot, process, std::move(roots));

  const std::vector<KeptArgument> kept_arguments = site.type == ObjectType::kernel
                                                       ? arguments_kept_by_kernels(snapshot)
                                                       : std::vector<KeptArgument>();

  for (std::size_t i = 0; i < all.size(); ++i) {
    const ObjectOrigin& origin = site.origins.emplace_back(all[i].origin);
    Creations creations = all[i].creations;
    creations.process = process;
    creations.stack = origin.stack;
    creations.created = snapshot.stacks[origin.stack].counts.created.count;
    if (creations.kernels.size() != creations.count) creations.kernels.clear();
    std::ranges::sort(creations.kernels);  // the order of records depends on addresses
    if (is_brief) creations.first_millisecond = creations.last_millisecond = 0;

    Part& part = site.parts.emplace_back(
        part_of(audit, process, origin.stack, {creations.count, all[i].bytes}, origin.kernel_name));
    part.figures = {{Figure::references, all[i].references}, {Figure::created, creations.created}};
    for (const ledger::Index name : all[i].names) part.names.push_back(snapshot.names.at(name));
    part.creations = {creations};
    part.kept_alive = std::move(kept[i]);
    add_kept_arguments(kept_arguments, all[i].argument_sets, process, part.kept_alive);
    for (const auto& [queue, count] : all[i].in_use) add_unwaited_users(audit, *queue, count, part);
  }
}

}  // namespace

Audit past_wrappers_of_referenced(const Audit& audit, std::initializer_list<Ending> endings) {
  return past_wrappers_of_creators(audit, [&](const Creator& creator) {
    if (creator.counts->live().count == 0) return Standing::free;
    const Ending ending = audit.snapshots[creator.process].process.ended;
    return std::ranges::count(endings, ending) > 0 ? Standing::faulty : Standing::unknown;
  });
}

std::vector<ReferencedAtSite> referenced_objects(const Audit& audit,
                                                 std::initializer_list<Ending> endings) {
  std::map<SiteAndType, ReferencedAtSite> by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    if (std::count(endings.begin(), endings.end(), audit.snapshots[process].process.ended) == 0)
      continue;
    for (auto& [key, objects] : referenced_in(audit, process)) {
      by_site[key].type = key.second;
      add_parts(audit, objects, by_site[key]);
    }
  }
  std::vector<ReferencedAtSite> sites;
  sites.reserve(by_site.size());
  if (by_site.empty()) return sites;
  const Audit by_failure = past_wrappers_of_failures(audit);
  for (auto& [key, site] : by_site) {
    for (Part& part : site.parts) add_failed_call(by_failure, part);
    sites.push_back(std::move(site));
  }
  return sites;
}

}  // namespace clleak
