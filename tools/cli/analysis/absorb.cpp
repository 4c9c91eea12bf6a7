#include "tools/cli/analysis/absorb.hpp"

#include <set>
#include <utility>

#include "tools/cli/analysis/totals.hpp"

namespace clleak {
namespace {

std::string site_and_type(const Finding& finding) {
  return site_key(finding.stack) + '\0' + finding.object.name();
}

// A line that leaks 1,000 objects may well have 1,100 alive at its peak, because it also keeps the
// last few for a while. If it has 2,001, something else is wrong too. So is it if the objects
// are made ever larger.
bool accounts_for(std::uint64_t leaked, const Finding& growth) {
  return growth.count <= 2 * leaked && growth.measure != Measure::bytes;
}

std::map<std::string, Finding*> leaks_by_site(Report& report) {
  std::map<std::string, Finding*> leaks;
  for (Finding& finding : report.findings) {
    if (finding.kind == Kind::leak) leaks[site_and_type(finding)] = &finding;
  }
  return leaks;
}

}  // namespace

Absorption::Absorption(Report& report) {
  for (Finding& finding : std::exchange(report.findings, {}))
    (finding.kind == Kind::growth ? growth_ : report.findings).push_back(std::move(finding));

  const std::map<std::string, Finding*> leaks = leaks_by_site(report);
  for (const auto& [site, leak] : leaks) {
    leak->growth.reset();
    if (leak->severity == Severity::error)
      leaked_[site] = leak->count + leak->suppressed + leak->known;
  }
  // If its leak was accepted when the report was saved, the decision stands.
  for (Finding& growth : std::exchange(report.absorbed, {})) {
    (leaks.contains(site_and_type(growth)) ? growth_ : report.absorbed)
        .push_back(std::move(growth));
  }
  growth_ = joined(std::move(growth_), report.num_callers);
}

std::vector<Finding> Absorption::absorb(Report& report) {
  std::map<std::string, Finding*> leaks = leaks_by_site(report);
  std::vector<Finding> rest;
  for (Finding& growth : growth_) {
    const std::string site = site_and_type(growth);
    Finding* leak = leaks[site];
    // A leak that is still an error fails the run, so it hides nothing by absorbing any growth.
    const bool is_error = leak != nullptr && leak->severity == Severity::error;
    if (is_error && !accounts_for(leaked_[site], growth))
      leak->growth = {growth.object, growth.count, growth.bytes};
    const std::uint64_t accepted =
        leaked_[site] - std::min(leaked_[site], leak != nullptr ? leak->count : 0);
    (is_error || accounts_for(accepted, growth) ? report.absorbed : rest)
        .push_back(std::move(growth));
  }
  return rest;
}

std::vector<const Finding*> growth_beyond_its_leak(const Report& report) {
  std::set<std::string> sites;
  for (const Finding& leak : report.findings) {
    if (leak.growth) sites.insert(site_and_type(leak));
  }
  std::vector<const Finding*> beyond;
  for (const Finding& growth : report.absorbed) {
    if (sites.contains(site_and_type(growth))) beyond.push_back(&growth);
  }
  return beyond;
}

}  // namespace clleak
