#include "tools/cli/evidence/program_heap.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "common/text/strings.hpp"
#include "tools/cli/symbols/bindings.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak {

bool is_heap_of_jvm(const Snapshot& snapshot, const HeapSiteSnapshot& site) {
  return site.record.is_mapping != 0 &&
         snapshot.modules[site.record.allocation.module].path.ends_with("/libjvm.so");
}

bool is_heap_of_python(const Snapshot& snapshot, const HeapSiteSnapshot& site) {
  return site.record.is_mapping != 0 &&
         is_interpreter(last_part_of(snapshot.modules[site.record.allocation.module].path));
}

ProgramsGrowth programs_growth(const Audit& audit, std::size_t process) {
  const Snapshot& snapshot = audit.snapshots[process];
  HeapGroup sites;
  for (const HeapSiteSnapshot& site : snapshot.heap.sites) {
    if (site.record.owner == ledger::HeapOwner::program) sites.push_back(&site);
  }
  if (!may_have_grown(snapshot, sites)) return {};

  std::map<std::string, HeapGroup> by_line;
  HeapGroup jvm;  // its collector moves the data from one mapping to another
  for (const HeapSiteSnapshot* site : sites) {
    (is_heap_of_jvm(snapshot, *site)
         ? jvm
         : by_line[site_key(past_libraries(audit.stack_of(process, site->stack)))])
        .push_back(site);
  }
  std::vector<HeapGroup> allocating;
  std::vector<HeapGroup> filling = {jvm};
  for (auto& [line, group] : by_line)
    (allocated_at_once(snapshot, group) && !is_heap_of_python(snapshot, *group.front())
         ? filling
         : allocating)
        .push_back(std::move(group));
  return {growth_of(snapshot, allocating), growth_of(snapshot, filling)};
}

}  // namespace clleak
