#include "tools/cli/findings/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>

#include "tools/cli/findings/audit.hpp"
#include "tools/cli/findings/process_views.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

// Within a severity, the report keeps this order.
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
  for (auto growth = findings.begin(); growth != findings.end();) {
    const auto leak = growth->kind != "growth"
                          ? growth
                          : std::find_if(findings.begin(), growth, [&](const Finding& other) {
                              return other.kind == "leak" && other.severity == Severity::error &&
                                     other.object == growth->object &&
                                     site_key(other.stack) == site_key(growth->stack);
                            });
    if (leak == growth) {
      ++growth;
      continue;
    }
    // A leak that also keeps its last few for a while is no news.
    if (growth->count / 2 > leak->count) leak->details.push_back({"growth", growth->summary});
    growth = findings.erase(growth);
  }
}

Verdict verdict_of(const Report& report, bool audited) {
  const auto counts = [](const Finding& finding) { return finding.severity != Severity::note; };
  if (std::ranges::any_of(report.findings, counts)) return Verdict::findings;
  if (!audited && !report.lost_records) return Verdict::unaudited;
  return report.gaps.empty() ? Verdict::clean : Verdict::incomplete;
}

}  // namespace

Report analyse(std::span<const Snapshot> snapshots, const Options& options) {
  Report report;
  CallPaths paths;
  const Audit audit{snapshots, options, paths};
  for (std::size_t place = 0; place < snapshots.size(); ++place) {
    const Snapshot& snapshot = snapshots[place];
    Process& process = report.processes.emplace_back(snapshot.process);
    add_gaps(snapshot, report);
    if (process.ended == Ending::running && process.objects > 0)
      process.state = state_of(audit, place);
    // Only the saved report has it, and its queues cost a symbol lookup.
    if (!options.json.empty() && !snapshot.samples.empty())
      process.history = history_of(audit, place);
  }

  for (const auto find : finders) {
    std::vector<Finding> found = find(audit);
    // Each finder gives its findings in the order of their sites, which settles ties.
    std::ranges::stable_sort(found, std::greater(), [](const Finding& finding) {
      return std::pair(finding.bytes, finding.count);
    });
    std::ranges::move(found, std::back_inserter(report.findings));
  }
  absorb_growth_into_leaks(report.findings);
  std::ranges::stable_sort(report.findings, {}, &Finding::severity);

  report.verdict = verdict_of(report, std::ranges::any_of(snapshots, &Snapshot::audited));
  if (report.verdict == Verdict::unaudited) {
    report.gaps.emplace_back("no process created an OpenCL context, so nothing was checked");
  }
  return report;
}

}  // namespace clleak
