#include "tools/cli/evidence/driver_heap.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "common/ledger/growth_rule.hpp"
#include "tools/cli/evidence/memory_owners.hpp"
#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/evidence/program_heap.hpp"
#include "tools/cli/evidence/unexplained_rise.hpp"

namespace clleak {
namespace {

Series series_of(const Snapshot& snapshot, auto figure) {
  Series series;
  for (const ledger::HeapReadingRecord* reading : readings_by_calls(snapshot))
    series.push_back(figure(*reading));
  return series;
}

// A driver also allocates for an object in later calls, or on its own threads, and no sample is
// tied to it then. So it gets no blame for a rise that rising objects or commands could account
// for.
std::uint64_t benefit_of_doubt(const Snapshot& snapshot) {
  using Reading = ledger::HeapReadingRecord;
  std::uint64_t bytes =
      bytes_per_record *
      ledger::steady_rise(series_of(snapshot, [](const Reading& own) { return own.depth; }));
  for (std::size_t type = 0; type < ledger::object_type_count; ++type) {
    bytes += most_for_rising(
        static_cast<ObjectType>(type),
        series_of(snapshot, [&](const Reading& own) { return own.objects.at(type); }));
  }
  return bytes;
}

HeapGrowth drivers_growth(const Snapshot& snapshot) {
  std::map<std::pair<std::string, ledger::Index>, HeapGroup> by_call_and_module;
  for (const HeapSiteSnapshot& site : snapshot.heap.sites) {
    if (site.record.owner == ledger::HeapOwner::driver)
      by_call_and_module[{site.stack.call, site.record.allocation.module}].push_back(&site);
  }
  std::vector<HeapGroup> groups;
  for (auto& [key, group] : by_call_and_module) {
    if (!allocated_at_once(snapshot, group)) groups.push_back(std::move(group));
  }
  HeapGrowth growth = growth_of(snapshot, groups);
  return growth.steady_bytes >= least_heap_rise + benefit_of_doubt(snapshot) ? growth
                                                                             : HeapGrowth();
}

// With several drivers, a module that is none of theirs may belong to any.
std::string driver_of(const Snapshot& snapshot, const ledger::HeapSiteRecord& site) {
  std::vector<DriverSnapshot> drivers = snapshot.heap.drivers;
  const std::string& module = snapshot.modules[site.allocation.module].path;
  if (std::ranges::count(drivers, module, &DriverSnapshot::module) != 0)
    std::erase_if(drivers, [&](const DriverSnapshot& driver) { return driver.module != module; });
  std::string text;
  for (const DriverSnapshot& driver : drivers)
    text += (text.empty() ? "" : ", or ") + driver.description;
  return text;
}

Part part_of_driver(const Audit& audit, std::size_t process, const HeapGrowth::Share& share) {
  const Snapshot& snapshot = audit.snapshots[process];
  const auto& [site, stack] = *share.site;
  Part part;
  part.bytes = share.bytes;
  part.driver = driver_of(snapshot, site);
  Related path{Role::path, 0, stack.call, audit.stack_of(process, stack), share.bytes};
  part.figures[Figure::function_calls] = site.calls;
  if (stack.call.empty()) {
    path = path_of(audit, Role::path, process, site.previous_call, {0, share.bytes});
    part.figures = {{Figure::function_calls, snapshot.process.commands}, {Figure::own_thread, 1}};
  }
  if (!path.call.empty()) part.calls = {path.call};
  part.related = {path};
  add_related(part, {Role::allocated, 0, "", audit.stack_of(process, {{}, {site.allocation}, {}}),
                     share.bytes});
  return part;
}

}  // namespace

std::vector<Part> parts_of_drivers_growth(const Audit& audit, std::size_t process) {
  const Snapshot& snapshot = audit.snapshots[process];
  const std::vector<const ledger::HeapReadingRecord*> readings = readings_by_calls(snapshot);
  if (readings.empty()) return {};
  const HeapGrowth growth = drivers_growth(snapshot);
  std::vector<Part> parts;
  for (const HeapGrowth::Share& share : growth.shares)
    parts.push_back(part_of_driver(audit, process, share));

  const Series unowned = series_of(snapshot, [&](const ledger::HeapReadingRecord& own) {
    return owners_at(snapshot, own).unowned;
  });
  if (parts.empty()) {
    const std::optional<UnexplainedRise> rise = unexplained_rise(snapshot);
    if (!rise || ledger::steady_rise(unowned) < rise->bytes() / 2) return {};
    parts.emplace_back().figures = {{Figure::rate_calls, readings.back()->ticks},
                                    {Figure::rate_nanoseconds, readings.back()->time}};
  } else {
    parts.front().figures.insert(
        {{Figure::rate_calls, growth.ticks}, {Figure::rate_nanoseconds, growth.nanoseconds}});
  }
  Figures& figures = parts.front().figures;
  figures[Figure::unowned] = unowned.back() - std::ranges::min(unowned);
  const auto [allocated, filling] = programs_growth(audit, process);
  for (const HeapGrowth* own : {&allocated, &filling}) {
    for (const HeapGrowth::Share& share : own->shares)
      figures[Figure::programs_share] += share.bytes;
  }
  for (Part& part : parts) part.figures[Figure::sampled] = 1;
  return parts;
}

}  // namespace clleak
