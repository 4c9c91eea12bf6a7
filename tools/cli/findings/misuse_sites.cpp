#include "tools/cli/findings/misuse_sites.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/cli/findings/path_counts.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

using ledger::MisuseRecord;
using ledger::Route;

struct Fault {
  std::size_t process;
  const MisuseRecord* record;
};

void add_route(Finding& finding, const MisuseRecord& misuse) {
  finding.figures["index"] = misuse.position;
  if (misuse.route == Route::parameter) return;
  const char* list = misuse.route == Route::wait_list ? "wait list" : "list of handles";
  finding.details.push_back({"as", misuse.route == Route::kernel_argument
                                       ? fmt::format("argument {} of the kernel", misuse.position)
                                       : fmt::format("entry {} of the {}", misuse.position, list)});
}

Finding describe(const Audit& audit, const std::vector<Fault>& faults,
                 const MisuseRecord& commonest) {
  Finding finding;
  finding.kind = name_of(commonest.kind);
  finding.object = words_for(commonest.type).name;
  PathCounts paths(audit);
  PathCounts created(audit);
  PathCounts causes(audit);
  for (const auto& [process, misuse] : faults) {
    finding.count += misuse->objects.count;
    finding.bytes += misuse->objects.bytes;
    finding.figures["calls"] += misuse->times;
    paths.add(process, misuse->stack, misuse->objects, misuse->kernel_name);
    paths.add_name(process, misuse->name);
    created.add(process, misuse->created, misuse->objects.count);
    causes.add(process, misuse->cause, misuse->objects.count);
  }
  paths.describe(finding, "path");
  created.add_to(finding, "created");
  causes.add_to(finding, commonest.kind == ledger::Misuse::freed_in_use ? "enqueued" : "released");
  add_route(finding, commonest);
  if (const std::uint64_t calls = finding.figures["calls"]; calls > finding.count)
    finding.details.push_back({"times", with_commas(calls)});
  if (commonest.blocked != 0)
    finding.details.push_back({"blocked", "the driver never saw the call, as --on-misuse asks"});
  return finding;
}

}  // namespace

std::vector<Finding> find_misuse(const Audit& audit, ledger::Misuse kind,
                                 const MisuseWords& add_words) {
  std::map<std::pair<std::string, ledger::ObjectType>, std::vector<Fault>> by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const Snapshot& snapshot = audit.snapshots[process];
    for (const MisuseRecord& misuse : snapshot.misuses) {
      if (misuse.kind != kind) continue;
      by_site[{site_key(audit.paths.of(snapshot, misuse.stack)), misuse.type}].push_back(
          {process, &misuse});
    }
  }
  std::vector<Finding> findings;
  for (const auto& [site, faults] : by_site) {
    const MisuseRecord& commonest = *std::ranges::max(faults, {}, [](const Fault& fault) {
                                       return fault.record->times;
                                     }).record;
    add_words(findings.emplace_back(describe(audit, faults, commonest)), commonest);
  }
  return findings;
}

}  // namespace clleak
