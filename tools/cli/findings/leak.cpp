// leak: the program still had a reference after a normal exit and all destructors.
#include <fmt/format.h>

#include "tools/cli/analysis/trend.hpp"
#include "tools/cli/evidence/suspects.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::leak {
namespace {

std::string rate_of(const Creations& leaks) {
  std::vector<std::string> rates;
  if (std::string rate = rate_per_command(leaks.count, leaks.commands_in_run); !rate.empty())
    rates.push_back(std::move(rate));
  if (const std::uint64_t milliseconds = leaks.last_millisecond - leaks.first_millisecond)
    rates.push_back(rounded(per_second(leaks.count, milliseconds * 1'000'000)) + " per second");
  return rates.empty() ? "" : ", about " + listed(rates);
}

std::string describe_trend(const Finding& finding) {
  if (finding.trend == Trend::one_off) return "one-off: no call path leaked more than once";
  if (finding.trend == Trend::bounded) return "a bounded set: it did not go on growing in this run";
  const std::optional<LeakTrend> trend = trend_of(finding.parts);
  return "kept leaking as the program ran" +
         (trend && trend->trend == Trend::kept_leaking ? rate_of(trend->creations) : "");
}

std::string advice_for(const Finding& finding) {
  const ObjectWords words = functions_for(finding.object);
  const std::vector<const Related*> suspects = finding.with_role(Role::suspect);
  if (!suspects.empty() && suspects.front()->call.starts_with("clRetain")) {
    return fmt::format("Remove the suspect {}, or give it a {} of its own.", words.retain,
                       words.release);
  }
  std::string aside;
  if (suspects.empty() && !finding.with_role(Role::retained).empty()) {
    aside = fmt::format(", and once more for every {}", words.retain);
  } else if (site_index(finding.whole_stack()) > 0) {
    aside = ", or let the wrapper that owns it be destroyed";
  } else if (!finding.calls.empty() && finding.calls.front().starts_with("clEnqueue")) {
    aside = ", or pass NULL if the event is not needed";
  }
  return fmt::format("Call {} on {} after its last use{}.", words.release,
                     finding.count == 1 ? "it" : "each", aside);
}

}  // namespace

std::vector<Finding> find(const Audit& audit) {
  std::vector<Finding> findings;
  Suspects suspects(audit);
  for (ReferencedAtSite& site : referenced_objects(audit, {Ending::exit})) {
    suspects.add_to(site);
    for (Part& part : site.parts) part.trend = trend_of({&part, 1})->trend;
    // --leaks may make it a note, once it is known which of its paths are accepted.
    findings.push_back(
        finding_of(audit, Kind::leak, Severity::error, site.type, std::move(site.parts)));
  }
  return findings;
}

Explanation explain(const Finding& finding) {
  Explanation words{
      amount_of(finding) + (is_pointer(finding.object) ? " never freed" : " never released"),
      {},
      advice_for(finding)};
  if (const std::uint64_t created = finding.figure(Figure::created); created > finding.count)
    words.summary += fmt::format(", of {} created this way", with_commas(created));
  if (finding.has(Figure::too_many_paths)) {
    words.details.push_back(
        {"unsure",
         "too many call paths retained or released it to keep them all, so there is no suspect"});
  }
  if (const std::uint64_t references = finding.figure(Figure::references);
      references > finding.count)
    words.details.push_back({"count", counted(references, "reference") + " never released"});
  if (finding.trend && finding.trend->known())
    words.details.push_back({"trend", describe_trend(finding)});
  return words;
}

}  // namespace clleak::kinds::leak
