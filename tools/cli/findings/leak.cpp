// leak: the program still held a reference after a normal exit and all destructors.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/cli/findings/suspects.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

// No call path leaked from more than one call in any process.
bool is_one_off(const Audit& audit, const HeldFromSite& site) {
  std::map<std::pair<std::size_t, std::string>, CreationSpan> by_path;
  for (const HeldFromStack& held : site.stacks) {
    const Stack& stack = audit.paths.of(audit.snapshots[held.process], held.stack);
    by_path[{held.process, path_key(stack)}].add(held.span);
  }
  return std::ranges::all_of(
      by_path, [](const auto& path) { return path.second.first_tick == path.second.last_tick; });
}

// A site counts as having stopped only once it has been quiet for longer than it leaked, since a
// pipeline's last stages run on for a while after its first.
bool kept_leaking(const CreationSpan& span, const Snapshot& snapshot) {
  return span.count >= 3 && snapshot.ticks - span.last_tick <= span.last_tick - span.first_tick;
}

std::string rate_of(const CreationSpan& span, const Snapshot& snapshot) {
  std::vector<std::string> rates;
  const auto count = static_cast<double>(span.count);
  if (std::string rate = rate_per_command(span.count, snapshot.process.commands); !rate.empty()) {
    rates.push_back(std::move(rate));
  }
  // Over a shorter time it would say little, and make equal runs give different reports.
  constexpr double least_seconds = 5;
  const double seconds =
      static_cast<double>(span.last_time - span.first_time) / ledger::time_units_per_second;
  if (seconds >= least_seconds) rates.push_back(rounded(count / seconds) + " per second");
  return rates.empty() ? "" : ", about " + listed(rates);
}

void add_trend(const Audit& audit, const HeldFromSite& site, Finding& finding) {
  if (is_one_off(audit, site)) {
    finding.trend = "one-off";
    finding.details.push_back({"trend", "one-off: no call path leaked more than once"});
    return;
  }
  std::map<std::size_t, CreationSpan> by_process;
  for (const HeldFromStack& held : site.stacks) by_process[held.process].add(held.span);
  for (const auto& [process, span] : by_process) {
    if (!kept_leaking(span, audit.snapshots[process])) continue;
    finding.trend = "kept-leaking";
    finding.details.push_back(
        {"trend", "kept leaking as the program ran" + rate_of(span, audit.snapshots[process])});
    return;
  }
  finding.trend = "bounded";
  finding.details.push_back({"trend", "a bounded set: it did not go on growing in this run"});
}

std::string advice_for(const HeldFromSite& site, const Finding& finding) {
  const ObjectWords words = words_for(site.type);
  const auto suspect = std::ranges::find(finding.related, "suspect", &Related::role);
  const bool has_suspect = suspect != finding.related.end();
  if (has_suspect && suspect->call.starts_with("clRetain")) {
    return fmt::format("Remove the suspect {}, or give it a {} of its own.", words.retain,
                       words.release);
  }
  std::string aside;
  if (!has_suspect && std::ranges::any_of(site.stacks, &HeldFromStack::retained)) {
    aside = fmt::format(", and once more for every {}", words.retain);
  } else if (site_index(finding.stack) > 0) {
    aside = ", or let the wrapper that owns it be destroyed";
  } else if (!finding.calls.empty() && finding.calls.front().starts_with("clEnqueue")) {
    aside = ", or pass NULL if the event is not needed";
  }
  return fmt::format("Call {} on {} after its last use{}.", words.release,
                     finding.count == 1 ? "it" : "each", aside);
}

}  // namespace

std::vector<Finding> find_leaks(const Audit& audit) {
  std::vector<Finding> findings;
  Suspects suspects(audit);
  for (const HeldFromSite& site : held_objects(audit, "leak", {Ending::exit})) {
    Finding finding = describe_held(audit, site);
    suspects.describe(site, finding);
    finding.kind = "leak";
    finding.summary =
        fmt::format("{} never {}", amount(finding.count, finding.object, finding.bytes),
                    ledger::is_allocation(site.type) ? "freed" : "released");
    if (const std::uint64_t created = finding.figures["created"]; created > finding.count) {
      finding.summary += fmt::format(", of {} created this way", with_commas(created));
    }
    if (const std::uint64_t references = finding.figures["references"];
        references > finding.count) {
      finding.details.push_back({"count", counted(references, "reference") + " still held"});
    }
    add_trend(audit, site, finding);
    const bool excused = audit.options.leaks == Leaks::recurring && finding.trend == "one-off";
    finding.severity = excused ? Severity::note : Severity::error;
    finding.advice = advice_for(site, finding);
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clleak
