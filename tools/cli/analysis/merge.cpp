#include "tools/cli/analysis/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "tools/cli/analysis/copies.hpp"
#include "tools/cli/analysis/grouping.hpp"
#include "tools/cli/analysis/sites.hpp"
#include "tools/cli/analysis/suppressions.hpp"

namespace clleak {
namespace {

// Whether the draft agrees that each of these causes is gone: its baseline says so, or it has no
// baseline and no such finding.
void keep_fixed_in(const Draft& draft, std::map<std::string, Finding>& fixed) {
  std::set<std::string> causes;
  if (draft.baseline) {
    for (const Finding& finding : draft.baseline->fixed) causes.insert(finding.cause_key());
  }
  for (const Part& part : draft.parts) {
    if (!draft.baseline && part.disposition == Disposition::reported)
      causes.insert(part.cause_key());
  }
  std::erase_if(fixed, [&](const auto& entry) {
    return causes.contains(entry.first) != draft.baseline.has_value();
  });
}

// A finding is fixed only if no report has it. If they lost different shares, the least is shown.
std::vector<Finding> fixed_in_all(const std::vector<const Draft*>& drafts) {
  std::map<std::string, Finding> fixed;
  for (const Draft* draft : drafts) {
    if (!draft->baseline) continue;
    for (const Finding& finding : draft->baseline->fixed) {
      Finding& least = fixed.try_emplace(finding.cause_key(), finding).first->second;
      if (static_cast<const Evidence&>(finding) < static_cast<const Evidence&>(least))
        least = finding;
    }
  }
  for (const Draft* draft : drafts) {
    if (!fixed.empty()) keep_fixed_in(*draft, fixed);
  }
  std::vector<Finding> findings;
  findings.reserve(fixed.size());
  for (auto& [key, finding] : fixed) findings.push_back(std::move(finding));
  return findings;
}

// An outdated draft has no process of its own, so its gaps may be there already.
void add_facts(Draft& sum, const Draft& draft, bool is_outdated) {
  const std::string whose =
      draft.audited || draft.processes.empty()
          ? ""
          : fmt::format("in the run of process {}, ", draft.processes.front().pid);
  for (const std::string& gap : draft.gaps) {
    if (!is_outdated || std::ranges::count(sum.gaps, whose + gap) == 0)
      sum.gaps.push_back(whose + gap);
  }
  sum.audited = sum.audited || draft.audited;
  sum.lost_records = sum.lost_records || draft.lost_records;
  sum.num_callers = std::min(sum.num_callers, draft.num_callers);
  if (sum.leaks != draft.leaks) sum.leaks.reset();
  sum.suppressed_without_parts += draft.suppressed_without_parts;
  add_rule_uses(sum.suppressions, draft.suppressions);
  if (draft.baseline && !sum.baseline) sum.baseline = {draft.baseline->file, {}, {}};
}

}  // namespace

Draft merged(Draft first, std::vector<Report> others) {
  if (others.empty()) return first;
  std::vector<Draft> drafts;
  drafts.push_back(std::move(first));
  for (Report& report : others) drafts.push_back(ungrouped(std::move(report)));

  Draft sum;
  sum.num_callers = max_num_callers;
  sum.leaks = drafts.front().leaks;
  const LatestRecords latest = latest_records(drafts);
  std::map<std::string, std::size_t> index_of_id;
  std::vector<const Draft*> current;
  std::vector<const Draft*> outdated;
  for (Draft& draft : drafts) {
    std::set<std::size_t> copies;
    for (std::size_t index = 0; index < draft.processes.size(); ++index) {
      const Process& process = draft.processes[index];
      if (latest.at(process.id) == &draft) {
        index_of_id[process.id] = sum.processes.size();
        sum.processes.push_back(process);
      } else {
        copies.insert(index);
      }
    }
    if (!copies.empty()) drop_evidence_of(copies, draft);
    (copies.empty() || copies.size() < draft.processes.size() ? current : outdated)
        .push_back(&draft);
  }
  for (const Draft* draft : current) add_facts(sum, *draft, false);
  for (const Draft* draft : outdated) add_facts(sum, *draft, true);
  if (sum.baseline) sum.baseline->fixed = fixed_in_all(current);

  for (Draft& draft : drafts) {
    for (Part& part : draft.parts) {
      part.renumber_processes([&](std::size_t index) {
        return index < draft.processes.size() ? index_of_id.at(draft.processes[index].id) : index;
      });
      sum.parts.push_back(std::move(part));
    }
  }
  share_wrappers(sum);
  return sum;
}

}  // namespace clleak
