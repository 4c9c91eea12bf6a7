#include "tools/cli/findings/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <map>

#include "tools/cli/findings/audit.hpp"
#include "tools/cli/findings/process_views.hpp"
#include "tools/cli/report/regroup.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

constexpr std::array finders = {find_over_releases,
                                find_uses_after_release,
                                find_wrong_types,
                                find_freed_in_use,
                                find_leaks,
                                find_open_mappings,
                                find_backlogs,
                                find_stalled,
                                find_growth,
                                find_live_at_death,
                                find_unfinished_at_exit,
                                find_driver_growth,
                                find_driver_held,
                                find_churn,
                                find_unsynchronised,
                                find_null_handles,
                                find_late_calls};

std::string describe_loss(ledger::Loss loss, std::uint64_t count) {
  const char* no_room = "the ledger or its disk was full";
  switch (loss) {
    case ledger::Loss::objects:
      return fmt::format("{} went unrecorded: {}", counted(count, "object"), no_room);
    case ledger::Loss::commands:
      return fmt::format("{} could not be followed: the driver refused a callback, or {}",
                         counted(count, "command"), no_room);
    case ledger::Loss::stacks:
      return fmt::format("{} lost frames: {}", counted(count, "stack"), no_room);
    case ledger::Loss::names:
      return fmt::format("{} went unrecorded: {}", counted(count, "name"), no_room);
    case ledger::Loss::calls:
      return fmt::format("{} went unrecorded: out of memory", counted(count, "call"));
    case ledger::Loss::samples:
      return fmt::format("the history lacks {}: {}", counted(count, "sample"), no_room);
    case ledger::Loss::misuses:
      return fmt::format("{} went unrecorded: {}", counted(count, "bad call"), no_room);
  }
  return {};
}

void add_gaps(const Snapshot& snapshot, Report& report) {
  const Process& process = snapshot.process;
  if (!snapshot.missing_ledger.empty()) {
    report.gaps.push_back(snapshot.missing_ledger);
    report.lost_records = true;
    return;
  }
  for (std::size_t loss = 0; loss < snapshot.lost.size(); ++loss) {
    if (snapshot.lost[loss] == 0) continue;
    report.gaps.push_back(
        fmt::format("in process {}, {}", process.pid,
                    describe_loss(static_cast<ledger::Loss>(loss), snapshot.lost[loss])));
    report.lost_records = true;
  }
  if (!snapshot.unknown_extensions.empty()) {
    report.gaps.push_back(
        fmt::format("process {} looked up {}, which clleak does not know, so it saw no object or "
                    "command from there",
                    process.pid, listed(snapshot.unknown_extensions)));
  }
  // A worker that only listed the platforms and then called _exit has left nothing unchecked.
  const bool harmless = process.ended == Ending::no_exit_hook && process.objects == 0;
  if (process.ended != Ending::exit && !harmless) {
    report.gaps.push_back(fmt::format("process {} {}, so it was not audited to its end",
                                      process.pid, how_it_ended(process)));
  }
}

// One cause is one finding.
void absorb_growth_into_leaks(std::vector<Finding>& findings) {
  std::map<std::pair<std::string, std::string>, Finding*> leaks;
  for (Finding& finding : findings) {
    const std::pair site(site_key(finding.stack), finding.object);
    if (finding.kind == "leak" && finding.severity == Severity::error) leaks[site] = &finding;
    if (finding.kind != "growth" || !leaks.contains(site)) continue;
    // A leak that also keeps its last few for a while is no news.
    if (finding.count / 2 > leaks[site]->count)
      leaks[site]->details.push_back({"growth", finding.summary});
    finding.kind.clear();
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.kind.empty(); });
}

// The trend, the suspect and what is held must speak only of the objects that were not accepted.
void describe_the_rest_afresh(const Audit& audit, Report& report) {
  std::map<std::string, Finding*> reduced;
  for (Finding& finding : report.findings) {
    if (finding.figures.contains("suppressed") || finding.figures.contains("known"))
      reduced[cause_key(finding)] = &finding;
  }
  if (reduced.empty()) return;
  for (const auto find : {find_leaks, find_live_at_death}) {
    for (Finding& fresh : find(audit)) {
      const auto old = reduced.find(cause_key(fresh));
      if (old == reduced.end()) continue;
      tidy(fresh, report.num_callers);
      fresh.change = old->second->change;
      fresh.figures.merge(old->second->figures);
      *old->second = std::move(fresh);
    }
  }
}

}  // namespace

Report analyse_briefly(std::span<const Snapshot> snapshots, const Options& options,
                       const Acceptance& acceptance, CallPaths& paths) {
  Report report;
  report.num_callers = options.num_callers;
  for (const Snapshot& snapshot : snapshots) {
    report.processes.push_back(snapshot.process);
    add_gaps(snapshot, report);
  }
  Audit audit{snapshots, options, paths};
  for (const auto find : finders)
    std::ranges::move(find(audit), std::back_inserter(report.findings));
  absorb_growth_into_leaks(report.findings);
  audit.accepted = acceptance.apply(report);
  describe_the_rest_afresh(audit, report);

  conclude(report, std::ranges::any_of(snapshots, &Snapshot::audited));
  if (report.verdict == Verdict::unaudited)
    report.gaps.emplace_back("no process created an OpenCL context, so nothing was checked");
  return report;
}

Report analyse(std::span<const Snapshot> snapshots, const Options& options,
               const Acceptance& acceptance) {
  CallPaths paths;
  Report report = analyse_briefly(snapshots, options, acceptance, paths);
  const Audit audit{snapshots, options, paths};
  // The text has no history, whose queues cost a symbol lookup.
  const bool wants_history = !options.json.empty() || !options.html.empty();
  for (std::size_t place = 0; place < snapshots.size(); ++place) {
    Process& process = report.processes[place];
    if (process.ended == Ending::running && process.objects > 0)
      process.state = state_of(audit, place);
    if (wants_history && !snapshots[place].samples.empty())
      process.history = history_of(audit, place);
  }
  return report;
}

}  // namespace clleak
