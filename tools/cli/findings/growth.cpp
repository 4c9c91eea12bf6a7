// growth: live objects from one site rose all through the run, even if all were released at the
// end.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tools/cli/analysis/totals.hpp"
#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/evidence/referenced_objects.hpp"
#include "tools/cli/evidence/samples.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::growth {
namespace {

using ledger::growth_to_report;

// Nothing if the stack has no history.
std::optional<std::size_t> column_of(const Snapshot& snapshot, ledger::Index stack) {
  const auto* found = std::ranges::find(snapshot.site_columns, stack, &ledger::Column::stack);
  if (found == snapshot.site_columns.end()) return {};
  return static_cast<std::size_t>(found - snapshot.site_columns.begin());
}

// A test that needs no symbols: whether a process ever had enough of a type.
std::array<bool, ledger::object_type_count> types_worth_a_look(const Snapshot& snapshot) {
  std::array<ledger::Amount, ledger::object_type_count> peaks{};
  std::array<std::uint64_t, ledger::object_type_count> largest{};
  for (const RawStack& stack : snapshot.stacks) {
    const auto type = static_cast<std::size_t>(stack.counts.type);
    peaks.at(type).count += stack.counts.peak.count;
    largest.at(type) = std::max(largest.at(type), stack.counts.peak.bytes_each());
  }
  std::array<bool, ledger::object_type_count> worth{};
  for (std::size_t type = 0; type < worth.size(); ++type)
    worth.at(type) = growth_to_report.is_reached_by(peaks.at(type).count, largest.at(type));
  return worth;
}

// The fewest objects that these stacks of one process had alive, in each equal part of the run.
std::vector<std::uint64_t> live_over_time(const Snapshot& snapshot, const CreationSite& stacks) {
  const std::vector<const ledger::SampleRecord*> samples = samples_by_calls(snapshot);
  std::vector<std::uint64_t> live(samples.size());
  for (const Creator& creator : stacks) {
    const std::size_t column = column_of(snapshot, creator.stack).value();
    const std::vector<std::uint64_t> minima = minima_by_calls(
        snapshot,
        [&](const ledger::SampleRecord& sample) { return sample.site_minima.at(column); });
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (samples[i]->serial >= snapshot.site_columns.at(column).since) live[i] += minima[i];
    }
  }
  return live;
}

// Whether it has a share in any growth: in the second half of the run, it gained more than a stray
// object or two.
bool rises(const Snapshot& snapshot, const Creator& creator) {
  const std::vector<std::uint64_t> live = live_over_time(snapshot, {creator});
  if (live.empty()) return false;
  const auto middle = live.begin() + std::ssize(live) / 2;
  return *std::max_element(middle, live.end()) > *middle + 2;
}

// Per second, over the latter half of the rise. Nothing if these stacks of one process did not
// grow by that much.
std::optional<double> growth_rate(const Snapshot& snapshot, const CreationSite& stacks,
                                  const ledger::GrowthThreshold& threshold) {
  const std::vector<const ledger::SampleRecord*> samples = samples_by_calls(snapshot);
  const std::vector<std::uint64_t> live = live_over_time(snapshot, stacks);
  ledger::Amount peak{};
  for (const Creator& creator : stacks) peak += creator.counts->peak;
  if (!threshold.is_reached_by(ledger::steady_rise(live), peak.bytes_each())) return {};
  const auto top = static_cast<std::size_t>(std::ranges::max_element(live) - live.begin());
  return per_second(live[top] - live[top / 2], samples[top]->time - samples[top / 2]->time);
}

// Empty if the site grew in no process.
std::vector<Part> growing_parts(const Audit& audit, const CreationSite& site,
                                const ledger::GrowthThreshold& threshold) {
  std::map<std::size_t, CreationSite> by_process;
  for (const Creator& creator : site) by_process[creator.process].push_back(creator);
  std::vector<Part> parts;
  Figures rates;
  for (const auto& [process, stacks] : by_process) {
    const std::optional<double> rate = growth_rate(audit.snapshots[process], stacks, threshold);
    if (!rate) continue;
    rates[Figure::per_hour] += static_cast<std::uint64_t>(std::llround(*rate * 3600));
    rates[Figure::rate_commands] += audit.snapshots[process].process.commands;
    for (const Creator& creator : stacks) {
      rates[Figure::rate_objects] += creator.counts->peak.count;
      parts.emplace_back(part_of(audit, creator, creator.counts->peak)).figures[Figure::live] =
          creator.counts->live().count;
    }
  }
  // The rates are known only for the site as a whole.
  for (Part& part : parts) part.figures.insert(rates.begin(), rates.end());
  return parts;
}

}  // namespace

std::vector<Finding> find(const Audit& audit) {
  std::vector<std::array<bool, ledger::object_type_count>> worth_a_look;
  for (const Snapshot& snapshot : audit.snapshots)
    worth_a_look.push_back(types_worth_a_look(snapshot));
  const auto select = [&](const Creator& creator) {
    return worth_a_look[creator.process].at(static_cast<std::size_t>(creator.counts->type)) &&
           column_of(audit.snapshots[creator.process], creator.stack).has_value();
  };

  std::vector<CreationSite> sites = creation_sites(audit, select);
  if (sites.empty()) return {};

  // A path that leaks must have the site of its leak, so that the leak can absorb its growth.
  const auto leaks = [&](const Creator& creator) {
    return audit.snapshots[creator.process].process.ended == Ending::exit &&
           creator.counts->live().count > 0;
  };
  const auto hoards = [&](const Creator& creator) {
    return !leaks(creator) && select(creator) && rises(audit.snapshots[creator.process], creator);
  };
  const Audit by_leak = past_wrappers_of_referenced(audit, {Ending::exit});
  const Audit by_hoard = past_wrappers_of_creators(audit, [&](const Creator& creator) {
    if (hoards(creator)) return Standing::faulty;
    // Until the process ends, a path that has released nothing may have the same fault, but be
    // rare.
    return leaks(creator) || creator.counts->released.count > 0 ? Standing::free
                                                                : Standing::unknown;
  });

  std::vector<Finding> findings;
  const auto add = [&](const Audit& view, const CreationSite& site,
                       const ledger::GrowthThreshold& threshold) {
    std::vector<Part> parts = growing_parts(view, site, threshold);
    if (parts.empty()) return false;
    findings.push_back(
        finding_of(view, Kind::growth, Severity::warning, site.front().type, std::move(parts)));
    return true;
  };
  for (CreationSite& site : sites) {
    // If the leaks of several callers reach the threshold together, each leak absorbs its own
    // share.
    const bool grows = !growing_parts(audit, site, growth_to_report).empty();
    const ledger::GrowthThreshold share =
        grows ? ledger::GrowthThreshold{1, 1, 0} : growth_to_report;
    take_callers(by_leak, site, leaks,
                 [&](const CreationSite& caller) { return add(by_leak, caller, share); });
    take_callers(by_hoard, site, hoards, [&](const CreationSite& caller) {
      return add(by_hoard, caller, growth_to_report);
    });
    add(audit, site, growth_to_report);
  }
  // Two wrappers may have the same caller.
  return joined(std::move(findings), audit.options.num_callers);
}

Explanation explain(const Finding& finding) {
  std::vector<Detail> details;
  if (finding.has(Figure::rate_objects)) {
    const std::string per_command = rate_per_command(finding.figure(Figure::rate_objects),
                                                     finding.figure(Figure::rate_commands));
    details.push_back(
        {"rate",
         fmt::format("about {}{} per second", per_command.empty() ? "" : per_command + " and ",
                     rounded(static_cast<double>(finding.figure(Figure::per_hour)) / 3600))});
  }
  if (finding.has(Figure::live)) {
    const std::uint64_t live = finding.figure(Figure::live);
    details.push_back({"now", live == 0 ? "all released, so no check at exit would show them"
                                        : with_commas(live) + " still alive"});
  }
  return {amount_of(finding) + " alive at once, after rising all through the run", details,
          "Release each once it has been used, or cap the list or cache that keeps them."};
}

}  // namespace clleak::kinds::growth
