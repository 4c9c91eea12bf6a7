// Seeded property tests of accepting, absorbing and merging.
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/catch.hpp"
#include "tests/unit/generated_runs.hpp"
#include "tests/unit/saved_reports.hpp"
#include "tools/cli/findings/audit_report.hpp"
#include "tools/cli/output/json_report.hpp"
#include "tools/cli/output/suppression_rules.hpp"
#include "tools/cli/read/saved_report.hpp"

using namespace clleak;
using namespace test;

namespace {

Report saved(const Report& report) {
  return from_json_text(to_json_text(report, JsonLayout::compact));
}

std::vector<Snapshot> generate_run(Dice& dice, int first_pid) {
  std::vector<Snapshot> run;
  for (std::size_t n = 1 + dice.below(2); n > 0; --n)
    run.push_back(generate_process(dice, first_pid++));
  return run;
}

Options generate_options(Dice& dice) {
  Options options;
  options.num_callers = std::array{1, 2, usual_num_callers}.at(dice.below(3));
  options.fail_on = static_cast<FailOn>(dice.below(3));
  if (dice.below(2) == 0) options.leaks = static_cast<Leaks>(dice.below(2));
  return options;
}

// The baseline has another process, and perhaps one of the run's own.
Acceptance generate_acceptance(Dice& dice, const std::vector<Snapshot>& run,
                               const Options& options) {
  Acceptance acceptance{parse_rules(generate_rules(dice), "rules"), "old.json", {}, options.leaks};
  if (dice.below(3) == 0) return acceptance;
  std::vector earlier = {generate_process(dice, 1)};
  if (dice.below(2) == 0) earlier.push_back(run.front());
  acceptance.baseline = ungrouped(saved(analyse(earlier, generate_options(dice))));
  return acceptance;
}

// The findings as the JSON shows them, with pids for the indexes of their processes.
nlohmann::json findings_by_pid(const Report& report) {
  const nlohmann::json json = nlohmann::json::parse(to_json_text(report, JsonLayout::compact));
  const nlohmann::json baseline = json.value("baseline", nlohmann::json::object());
  nlohmann::json lists = nlohmann::json::array({json["findings"], json["absorbed"],
                                                baseline.value("known", nlohmann::json::array()),
                                                baseline.value("fixed", nlohmann::json::array())});
  for (nlohmann::json& findings : lists) {
    for (nlohmann::json& finding : findings) {
      std::set<int> pids;
      for (const std::size_t process : finding["processes"])
        pids.insert(report.processes.at(process).pid);
      finding["processes"] = pids;
      finding.erase("parts");
    }
  }
  return lists;
}

// Whatever has become of them.
std::map<std::string, std::uint64_t> totals_by_kind(const Report& report) {
  std::map<std::string, std::uint64_t> totals;
  for (const Part& part : ungrouped(report).parts) totals[part.kind.name()] += part.count;
  return totals;
}

// Of the parts that have one call path and are at least that severe.
using AmountsByPath = std::map<std::pair<std::string, Severity>, ledger::Amount>;

AmountsByPath amounts_by_path(const std::vector<Part>& parts) {
  AmountsByPath amounts;
  for (const Part& part : parts) {
    for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
      if (part.severity <= severity && !part.with_role(Role::path).empty())
        amounts[{part.kind.name() + path_key(part.stack()), severity}] += {part.count, part.bytes};
    }
  }
  return amounts;
}

// So that the properties cannot hold merely because nothing happened.
void count_cases(const Report& report, std::map<std::string, int>& cases) {
  const auto count = [&](const char* name, bool happened) { cases[name] += happened ? 1 : 0; };
  count("absorbed", !report.absorbed.empty());
  count("suppressed whole", report.suppressed > 0);
  count("fixed", report.baseline && !report.baseline->fixed.empty());
  for (const Finding& finding : report.findings) {
    count("partly suppressed", finding.suppressed > 0);
    count("partly known", finding.known > 0);
    count("grown", finding.change == Change::grown);
    count("growth", finding.kind == Kind::growth);
    count("excused leak", finding.kind == Kind::leak && finding.severity == Severity::note);
    count("backlog", finding.kind == Kind::backlog);
    count("mixed severities", finding.parts.back().severity != finding.severity);
  }
}

}  // namespace

TEST_CASE("accepting during the run and accepting on its saved report agree", "[fuzz]") {
  std::map<std::string, int> cases;
  for (int seed = 1; seed <= fuzz_rounds(120); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const std::vector<Snapshot> run = generate_run(dice, 100);
    const Options options = generate_options(dice);
    const Acceptance acceptance = generate_acceptance(dice, run, options);
    const Report at_once = analyse(run, options, acceptance);

    Options when_saved = options;
    if (options.leaks) when_saved.leaks = static_cast<Leaks>(dice.below(2));
    const Report later = merge_of({saved(analyse(run, when_saved))}, acceptance);

    REQUIRE(to_json_text(later) == to_json_text(at_once));
    REQUIRE(exit_status(later, options) == exit_status(at_once, options));
    count_cases(at_once, cases);
  }
  for (const auto& seen : cases) {
    CAPTURE(seen.first);
    CHECK(seen.second > 0);
  }
}

TEST_CASE("the order of a merge does not matter, and nor do copies among its inputs", "[fuzz]") {
  for (int seed = 1; seed <= fuzz_rounds(40); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    std::vector<Report> reports;
    for (int i = 1; i <= 3; ++i) {
      // Ranks of one job often have just the same findings, which makes ties.
      Dice rank(dice.below(2) == 0 ? seed : dice.below(1000));
      const std::vector<Snapshot> run = generate_run(rank, 100 * i);
      const Options options = generate_options(dice);
      reports.push_back(saved(analyse(run, options, generate_acceptance(dice, run, options))));
    }
    const Report forwards = merge_of(reports);
    std::swap(reports[0], reports[1 + dice.below(2)]);
    std::swap(reports[1], reports[1 + dice.below(2)]);
    const Report shuffled = merge_of(reports);
    REQUIRE(nlohmann::json::diff(findings_by_pid(forwards), findings_by_pid(shuffled)).dump() ==
            "[]");
    REQUIRE(shuffled.suppressed == forwards.suppressed);
    REQUIRE(shuffled.verdict == forwards.verdict);
    REQUIRE(exit_status(shuffled, {}) == exit_status(forwards, {}));

    reports.push_back(saved(merge_of({reports[0], reports[1]})));
    const Report with_copies = merge_of(reports);
    REQUIRE(with_copies.processes.size() == forwards.processes.size());
    REQUIRE(totals_by_kind(with_copies) == totals_by_kind(forwards));
  }
}

TEST_CASE("a run is clean against its own report, and with the rules that it generates", "[fuzz]") {
  for (int seed = 1; seed <= fuzz_rounds(60); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const std::vector<Snapshot> run = generate_run(dice, 100);
    const Options options = generate_options(dice);
    const Report report = saved(analyse(run, options));
    const Report known = analyse(run, options, {{}, "old.json", ungrouped(report), {}});
    REQUIRE(known.findings.empty());
    REQUIRE(known.baseline->fixed.empty());
    REQUIRE(analyse(run, options, {parse_rules(rules_for(report).text, "rules"), {}, {}, {}})
                .findings.empty());
  }
}

TEST_CASE("a baseline accepts nothing that is larger or more severe than what it has", "[fuzz]") {
  int accepted = 0;
  int refused_for_severity = 0;
  for (int seed = 1; seed <= fuzz_rounds(200); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const std::vector<Snapshot> run = generate_run(dice, 100);
    std::vector<Snapshot> earlier = run;
    for (Snapshot& process : earlier) vary_severities(dice, process);
    const Draft baseline = ungrouped(saved(analyse(earlier, {})));
    const Report report = analyse(run, {}, {{}, "old.json", baseline, {}});

    std::vector<Part> known = ungrouped(report).parts;
    std::erase_if(known, [](const Part& part) { return part.disposition != Disposition::known; });
    AmountsByPath stored = amounts_by_path(baseline.parts);
    for (const auto& [path, amount] : amounts_by_path(known)) {
      REQUIRE(amount.count <= stored[path].count + stored[path].count / 4);
      REQUIRE(amount.bytes <= stored[path].bytes + stored[path].bytes / 4);
      ++accepted;
    }
    for (const Finding& finding : report.findings) {
      REQUIRE(finding.severity == std::ranges::min(finding.parts, {}, &Part::severity).severity);
      for (const auto& [path, amount] : amounts_by_path(finding.parts)) {
        if (stored[path].count == 0 && stored[{path.first, Severity::note}].count > 0)
          ++refused_for_severity;
      }
    }
  }
  CHECK(accepted > 0);
  CHECK(refused_for_severity > 0);
}
