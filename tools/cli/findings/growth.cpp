// growth: live objects from one site rose all through the run, even if all were released at the
// end.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "clleak/shared/trend.hpp"
#include "tools/cli/findings/creation_sites.hpp"
#include "tools/cli/findings/samples.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

using Samples = std::vector<ledger::SampleRecord>;

bool is_much(std::uint64_t count, std::uint64_t bytes_each) {
  constexpr std::uint64_t many = 150;
  constexpr std::uint64_t several = 12;
  constexpr std::uint64_t many_bytes = 64 << 20;
  return count >= many || (count >= several && bytes_each >= many_bytes / count);
}

std::uint64_t bytes_each(const ledger::Amount& amount) {
  return amount.bytes / std::max<std::uint64_t>(amount.count, 1);
}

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
    largest.at(type) = std::max(largest.at(type), bytes_each(stack.counts.peak));
  }
  std::array<bool, ledger::object_type_count> worth{};
  for (std::size_t type = 0; type < worth.size(); ++type)
    worth.at(type) = is_much(peaks.at(type).count, largest.at(type));
  return worth;
}

// Per second, over the latter half of the rise. Nothing if these stacks of one process did not
// grow.
std::optional<double> growth_rate(const Snapshot& snapshot, const Samples& samples,
                                  const CreationSite& stacks) {
  std::vector<std::uint64_t> floors(samples.size());
  ledger::Amount peak{};
  for (const Creator& creator : stacks) {
    const std::size_t column = column_of(snapshot, creator.stack).value();
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (samples[i].serial >= snapshot.site_columns.at(column).since)
        floors[i] += samples[i].site_floors.at(column);
    }
    peak = {peak.count + creator.counts->peak.count, peak.bytes + creator.counts->peak.bytes};
  }
  if (!is_much(steady_rise(floors), bytes_each(peak))) return {};
  const auto top = static_cast<std::size_t>(std::ranges::max_element(floors) - floors.begin());
  return per_second(floors[top] - floors[top / 2], samples[top].time - samples[top / 2].time);
}

Finding describe(const Audit& audit, const CreationSite& site, double rate) {
  Finding finding = describe_site(audit, site, &ledger::StackRecord::peak);
  std::uint64_t& live = finding.figures["live"];
  for (const Creator& creator : site) live += creator.counts->live().count;
  std::uint64_t commands = 0;
  for (const std::size_t process : finding.processes)
    commands += audit.snapshots[process].process.commands;
  finding.figures["per_hour"] = static_cast<std::uint64_t>(std::llround(rate * 3600));

  finding.kind = "growth";
  finding.severity = Severity::warning;
  finding.summary = amount(finding.count, finding.object, finding.bytes) +
                    " alive at once, after rising all through the run";
  const std::string per_command = rate_per_command(finding.count, commands);
  finding.details.push_back(
      {"rate", fmt::format("about {}{} per second",
                           per_command.empty() ? "" : per_command + " and ", rounded(rate))});
  finding.details.push_back({"now", live == 0 ? "all released, so no check at exit would show them"
                                              : with_commas(live) + " still alive"});
  finding.advice = "Release each once it has been used, or cap the list or cache that keeps them.";
  return finding;
}

}  // namespace

std::vector<Finding> find_growth(const Audit& audit) {
  std::vector<std::array<bool, ledger::object_type_count>> worth_a_look;
  for (const Snapshot& snapshot : audit.snapshots)
    worth_a_look.push_back(types_worth_a_look(snapshot));
  const auto select = [&](const Creator& creator) {
    return worth_a_look[creator.process].at(static_cast<std::size_t>(creator.counts->type)) &&
           column_of(audit.snapshots[creator.process], creator.stack).has_value();
  };

  std::map<std::size_t, Samples> samples;
  std::vector<Finding> findings;
  for (const CreationSite& site : creation_sites(audit, select)) {
    std::map<std::size_t, CreationSite> by_process;
    for (const Creator& creator : site) by_process[creator.process].push_back(creator);
    CreationSite growing;
    double total_rate = 0;
    for (const auto& [process, stacks] : by_process) {
      const Snapshot& snapshot = audit.snapshots[process];
      if (!samples.contains(process)) samples[process] = samples_by_count(snapshot);
      const std::optional<double> rate = growth_rate(snapshot, samples[process], stacks);
      if (rate) growing.insert(growing.end(), stacks.begin(), stacks.end());
      total_rate += rate.value_or(0);
    }
    if (!growing.empty()) findings.push_back(describe(audit, growing, total_rate));
  }
  return findings;
}

}  // namespace clleak
