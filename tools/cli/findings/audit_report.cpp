#include "tools/cli/findings/audit_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "common/platform/processes.hpp"
#include "tools/cli/analysis/merge.hpp"
#include "tools/cli/analysis/totals.hpp"
#include "tools/cli/evidence/history.hpp"
#include "tools/cli/evidence/memory_holders.hpp"
#include "tools/cli/evidence/memory_owners.hpp"
#include "tools/cli/evidence/state.hpp"
#include "tools/cli/evidence/test_runners.hpp"
#include "tools/cli/findings/gaps.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak {
namespace {

// This comes after each kind's rule, whose thresholds go by the line that called OpenCL.
void lead_with_users_line(Related& path) {
  path.stack = past_libraries(std::move(path.stack));
  std::erase_if(path.last_uses,
                [&](const LastUse& use) { return site_key(use.stack) == site_key(path.stack); });
}

Draft with_parts_of_each_kind(const Audit& audit) {
  Draft draft;
  draft.num_callers = audit.options.num_callers;
  draft.leaks = audit.options.leaks.value_or(Leaks::all);
  std::vector<bool> dies_on_purpose;
  for (const Snapshot& snapshot : audit.snapshots) {
    Process& process = draft.processes.emplace_back(snapshot.process);
    if (process.id.empty()) process.id = fmt::format("{:016x}", new_random_id());
    draft.audited = draft.audited || snapshot.audited;
    dies_on_purpose.push_back(is_death_test(audit, dies_on_purpose.size()));
    add_gaps(snapshot, dies_on_purpose.back(), draft);
  }
  for (const KindRow& row : kind_table) {
    const Definition& kind = definition_of(row.kind);
    std::vector<Part> parts = kind.find(audit);
    std::erase_if(parts, [&](const Part& part) {
      return kind.traits->spares_death_tests && dies_on_purpose[part.processes.front()];
    });
    if (kind.traits->is_free != nullptr && !parts.empty())
      audit.mark_wrappers(parts, kind.traits->is_free);
    for (Part& part : parts) {
      part.kind = row.kind;
      part.severity = std::max(part.severity, row.severity);
      std::ranges::for_each(part.related, lead_with_users_line);
    }
    // A saved report has them so, and accepting must give the same on either.
    std::ranges::move(one_for_each_path(std::move(parts)), std::back_inserter(draft.parts));
  }
  return draft;
}

void add_views(const Audit& audit, std::size_t index, Process& process) {
  const Snapshot& snapshot = audit.snapshots[index];
  if (process.ended == Ending::running && process.objects > 0)
    process.state = state_of(audit, index);
  process.heap = heap_use_of(snapshot);
  // The text has no history, whose queues would cost a symbol lookup.
  const bool wants_history = !audit.options.json.empty() || !audit.options.html.empty();
  if (snapshot.peak.bytes == 0 && !wants_history) return;
  const Audit by_memory = past_wrappers_of_memory(audit, index);
  if (process.peak) process.peak->paths = paths_at_peak(by_memory, index);
  if (wants_history && !snapshot.samples.empty()) process.history = history_of(by_memory, index);
}

}  // namespace

Draft draft_of(std::span<const Snapshot> snapshots, const Options& options, RunExtras extras) {
  CallPaths paths{DebugFiles(options)};
  const Audit audit{snapshots, options, paths};
  Draft own = with_parts_of_each_kind(audit);
  for (std::size_t index = 0; index < snapshots.size(); ++index)
    add_views(audit, index, own.processes[index]);
  own.gaps.insert(own.gaps.end(), extras.gaps.begin(), extras.gaps.end());
  own.lost_records = own.lost_records || extras.lost_records;
  own.audited = own.audited || !extras.inner_reports.empty();
  if (!own.audited && !own.lost_records) own.gaps.emplace_back(gap_of_no_context);

  return merged(std::move(own), std::move(extras.inner_reports));
}

std::vector<Finding> findings_in(const Audit& audit, const Acceptance& acceptance) {
  return acceptance.report_on(with_parts_of_each_kind(audit)).findings;
}

}  // namespace clleak
