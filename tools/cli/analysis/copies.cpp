#include "tools/cli/analysis/copies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "tools/cli/analysis/rule_index.hpp"

namespace clleak {

LatestRecords latest_records(const std::vector<Draft>& drafts) {
  using Rank = std::tuple<bool, std::uint64_t, bool, std::uint64_t, std::size_t, std::size_t>;
  std::map<std::string, Rank> best;
  LatestRecords latest;
  for (const Draft& draft : drafts) {
    std::vector<std::size_t> reported(draft.processes.size());
    for (const Part& part : draft.parts) {
      for (const std::size_t process : part.processes)
        reported[process] += part.disposition == Disposition::reported ? 1 : 0;
    }
    for (std::size_t own = 0; own < draft.processes.size(); ++own) {
      const Process& process = draft.processes[own];
      // Of two records of one moment, the one that has accepted less hides nothing. And a larger
      // report may have parts that sum up several processes, which cannot be taken apart.
      const Rank rank(process.ended != Ending::running, process.objects + process.commands,
                      process.status || process.signal, process.state ? process.state->time : 0,
                      reported[own], draft.processes.size());
      if (const auto [known, is_new] = best.try_emplace(process.id, rank);
          is_new || known->second < rank) {
        known->second = rank;
        latest[process.id] = &draft;
      }
    }
  }
  return latest;
}

void drop_evidence_of(const std::set<std::size_t>& processes, Draft& draft) {
  const bool drops_all = processes.size() == draft.processes.size();
  const auto is_dropped = [&](std::size_t process) { return processes.contains(process); };
  const std::vector<Rule> rules = recorded_rules(draft.suppressions);
  RuleIndex index(rules);
  std::vector<RuleUse> lost;
  std::erase_if(draft.parts, [&](const Part& part) {
    if (!drops_all && (part.processes.empty() || !std::ranges::all_of(part.processes, is_dropped)))
      return false;
    if (part.disposition != Disposition::suppressed) return true;
    for (const auto& [rule, hits] : index.hits_of(part, draft.program_of(part)))
      lost.emplace_back(rules[rule].use).hits = hits;
    return true;
  });
  for (RuleUse& use : draft.suppressions) {
    for (const RuleUse& less : lost) {
      if (less.line == use.line && less.rule == use.rule) use.hits -= std::min(use.hits, less.hits);
    }
    if (drops_all) use.hits = 0;
  }
  if (drops_all) draft.suppressed_without_parts = 0;

  // A gap names its process by its pid, which another process of the draft may have too.
  std::map<int, bool> is_gone;
  for (std::size_t process = 0; process < draft.processes.size(); ++process)
    is_gone.try_emplace(draft.processes[process].pid, true).first->second &= is_dropped(process);
  std::erase_if(draft.gaps, [&](const std::string& gap) {
    return std::ranges::any_of(is_gone, [&](const auto& pid) {
      return pid.second && (gap.starts_with(fmt::format("process {} ", pid.first)) ||
                            gap.starts_with(fmt::format("in process {}, ", pid.first)));
    });
  });
}

}  // namespace clleak
