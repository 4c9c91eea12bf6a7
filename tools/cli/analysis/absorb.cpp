#include "tools/cli/analysis/absorb.hpp"

#include <set>

namespace clleak {
namespace {

// Whether nothing has accepted it.
bool is_unaccepted(const Part& part) {
  return part.disposition == Disposition::reported || part.disposition == Disposition::absorbed;
}

// The leaks and the growth of one type of object at one site.
struct LeakingSite {
  bool has_leak = false;
  bool fails_the_run = false;  // a leak that is an error is still reported
  std::uint64_t leaked = 0;    // by the leaks that are errors, accepted or not
  std::uint64_t peak = 0;
  bool grows_in_size = false;

  void add(const Part& part) {
    if (part.kind == Kind::leak) {
      has_leak = true;
      if (part.severity != Severity::error) return;
      fails_the_run = fails_the_run || part.disposition == Disposition::reported;
      leaked += part.count;
    } else if (is_open_growth(part)) {
      peak += part.count;
      grows_in_size = grows_in_size || part.measure == Measure::bytes;
    }
  }

  // A line that leaks 1,000 objects may well have 1,100 alive at its peak, because it also keeps
  // the last few for a while. If it has 2,001, something else is wrong too. So is it if the objects
  // are made ever larger.
  [[nodiscard]] bool leaks_account_for_growth() const {
    return peak <= 2 * leaked && !grows_in_size;
  }

  static bool is_open_growth(const Part& part) {
    return part.kind == Kind::growth && is_unaccepted(part);
  }
};

std::string site_and_type(const Part& part) {
  return site_key(part.stack()) + '\0' + part.object.name();
}

}  // namespace

void absorb_growth(std::vector<Part>& parts) {
  std::map<std::string, LeakingSite> sites;
  for (const Part& part : parts) sites[site_and_type(part)].add(part);
  for (Part& part : parts) {
    if (!LeakingSite::is_open_growth(part)) continue;
    const LeakingSite& site = sites[site_and_type(part)];
    // An inner launcher passes on no leak that its baseline knows, so its decision must stand.
    if (!site.has_leak) continue;
    // A leak that fails the run hides nothing by absorbing any growth.
    part.disposition = site.fails_the_run || site.leaks_account_for_growth()
                           ? Disposition::absorbed
                           : Disposition::reported;
  }
}

void absorb_crashes(std::vector<Part>& parts) {
  std::set<std::size_t> explained;
  for (const Part& part : parts) {
    if (part.has(Figure::explains_death) && part.disposition == Disposition::reported)
      explained.insert(part.processes.begin(), part.processes.end());
  }
  for (Part& part : parts) {
    if (part.kind != Kind::crash || !is_unaccepted(part) || part.processes.empty()) continue;
    part.disposition =
        explained.contains(part.processes.front()) ? Disposition::absorbed : Disposition::reported;
  }
}

std::map<std::size_t, const Finding*> growth_beyond_leaks(const Report& report) {
  std::map<std::string, const Finding*> absorbed;
  for (const Finding& growth : report.absorbed) {
    if (growth.kind != Kind::crash) absorbed[site_and_type(growth.parts.front())] = &growth;
  }

  std::map<std::size_t, const Finding*> beyond;
  for (std::size_t index = 0; index < report.findings.size(); ++index) {
    const Finding& leak = report.findings[index];
    const Finding* growth =
        leak.kind == Kind::leak ? absorbed[site_and_type(leak.parts.front())] : nullptr;
    if (growth == nullptr) continue;
    LeakingSite site{.leaked = leak.suppressed + leak.known};
    for (const Finding* finding : {&leak, growth}) {
      for (const Part& part : finding->parts) site.add(part);
    }
    if (!site.leaks_account_for_growth()) beyond[index] = growth;
  }
  return beyond;
}

}  // namespace clleak
