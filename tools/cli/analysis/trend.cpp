#include "tools/cli/analysis/trend.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace clleak {
namespace {

// A site has stopped leaking only once it has been quiet for longer than it leaked, because a
// pipeline's last stages run on for a while after its first. So leaks at calls 100 to 600 went on
// leaking in a run of 1,100 calls, and had stopped in a run of 1,101.
bool kept_leaking(const Creations& leaks) {
  return leaks.count >= 3 && leaks.calls_in_run - leaks.calls.last <= leaks.calls.length();
}

// A cache that builds each kernel once, at its first use, leaks a fixed table of kernels, and that
// counts as one-off. So do its programs, if a kernel from each of them is still alive.
//
// A real table may list a few kernels twice, so fewer than half of the names may have a second
// copy. More than 16 names that are the same up to their first digit, such as fused_1 to fused_17,
// are taken to be generated without end.
bool is_table_of_kernels(const Creations& leaks) {
  constexpr std::size_t most_numbered = 16;
  std::map<std::string, std::size_t> by_name;
  std::map<std::string, std::size_t> by_stem;
  for (const std::string& name : leaks.kernels) {
    const std::size_t digit = name.find_first_of("0123456789");
    if (++by_name[name] > 2 || ++by_stem[name.substr(0, digit)] > most_numbered) return false;
  }
  return leaks.kernels.size() == leaks.count && 2 * leaks.count < 3 * by_name.size();
}

struct JudgedSite {
  std::optional<LeakTrend> worst;
  std::map<const Part*, Trend> by_part;  // for those that say when their objects were created
};

// What one call path of one process has leaked. It has a part for each kernel.
struct LeakingPath {
  Creations creations;
  std::vector<const Part*> parts;

  [[nodiscard]] Trend trend() const {
    if (creations.calls.length() == 0 || is_table_of_kernels(creations)) return Trend::one_off;
    return kept_leaking(creations) ? Trend::kept_leaking : Trend::bounded;
  }
};

// Whether paths that each leaked once did so all through the run's work, as the tests of a suite do
// when each calls a leaking function. They did not if they all came before the work, or only at its
// two ends, as set-up and clean-up through one function do.
//
// Work is measured in commands. Of 1,000 commands, leaks after 100, 400 and 700 are spread, unless
// together they are a table of kernels. Leaks after 10, 20 and 30 stop too early. Leaks after 0, 0
// and 1,000 have none that lies more than a tenth of their stretch from both its ends.
bool is_spread_through_work(const std::vector<const LeakingPath*>& paths) {
  Creations all;
  for (const LeakingPath* path : paths) all.add(path->creations);
  const Interval span = all.commands;
  const auto is_inside = [&](std::uint64_t commands) {
    return std::min(commands - span.first, span.last - commands) > span.length() / 10;
  };
  return !is_table_of_kernels(all) && all.commands_in_run - span.last <= span.length() &&
         std::ranges::any_of(paths, [&](const LeakingPath* path) {
           return is_inside(path->creations.commands.first) ||
                  is_inside(path->creations.commands.last);
         });
}

void judge_process(const std::map<std::string, LeakingPath>& paths, JudgedSite& site) {
  std::vector<const LeakingPath*> one_offs;
  for (const auto& [key, path] : paths) {
    if (path.trend() == Trend::one_off) one_offs.push_back(&path);
  }
  const bool is_spread = is_spread_through_work(one_offs);
  LeakTrend all;
  for (const auto& [key, path] : paths) {
    const Trend trend =
        is_spread && path.trend() == Trend::one_off ? Trend::kept_leaking : path.trend();
    for (const Part* part : path.parts) site.by_part[part] = std::max(site.by_part[part], trend);
    all.creations.add(path.creations);
    all.trend = std::max(all.trend, trend);
  }
  if (all.trend == Trend::bounded && kept_leaking(all.creations)) all.trend = Trend::kept_leaking;
  if (!site.worst ||
      std::tie(all.trend, all.creations) > std::tie(site.worst->trend, site.worst->creations))
    site.worst = all;
}

JudgedSite judge_site(const std::vector<const Part*>& parts) {
  std::map<std::size_t, std::map<std::string, LeakingPath>> by_process;
  for (const Part* part : parts) {
    for (const Creations& leaks : part->creations) {
      LeakingPath& path = by_process[leaks.process][path_key(part->stack())];
      path.creations.add(leaks);
      path.parts.push_back(part);
    }
  }
  JudgedSite site;
  for (const auto& [process, paths] : by_process) judge_process(paths, site);
  return site;
}

}  // namespace

std::optional<LeakTrend> trend_of(std::span<const Part> parts) {
  std::vector<const Part*> all;
  for (const Part& part : parts) all.push_back(&part);
  return judge_site(all).worst;
}

void judge_leaks(Draft& draft) {
  // What a baseline knows still shows how its line behaves. What a rule has accepted is no fault.
  std::map<std::pair<std::string, bool>, std::vector<const Part*>> sites;
  for (const Part& part : draft.parts) {
    if (part.kind == Kind::leak)
      sites[{part.cause_key(), part.disposition == Disposition::suppressed}].push_back(&part);
  }
  std::map<const Part*, Trend> trends;
  for (const auto& [key, parts] : sites) trends.merge(judge_site(parts).by_part);

  for (Part& part : draft.parts) {
    if (trends.contains(&part)) part.trend = trends[&part];
    if (part.kind != Kind::leak || !draft.leaks) continue;
    const bool is_excused = draft.leaks == Leaks::recurring && part.trend == Trend::one_off;
    part.severity = is_excused ? Severity::note : Severity::error;
  }
}

}  // namespace clleak
