// Seeded property tests of accepting, absorbing and merging.
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/catch.hpp"
#include "tests/unit/generated_runs.hpp"
#include "tools/cli/analysis/merge.hpp"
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
  acceptance.baseline = saved(analyse(earlier, generate_options(dice)));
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
    Report later = saved(analyse(run, when_saved));
    acceptance.apply(later);

    REQUIRE(to_json_text(later) == to_json_text(at_once));
    REQUIRE(exit_status(later, options) == exit_status(at_once, options));
    count_cases(at_once, cases);
  }
  for (const auto& seen : cases) {
    CAPTURE(seen.first);
    CHECK(seen.second > 0);
  }
}

TEST_CASE("the order of a merge does not matter", "[fuzz]") {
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
    const Report forwards = merged(reports);
    std::swap(reports[0], reports[1 + dice.below(2)]);
    std::swap(reports[1], reports[1 + dice.below(2)]);
    const Report shuffled = merged(reports);
    REQUIRE(nlohmann::json::diff(findings_by_pid(forwards), findings_by_pid(shuffled)).dump() ==
            "[]");
    REQUIRE(shuffled.suppressed == forwards.suppressed);
    REQUIRE(shuffled.verdict == forwards.verdict);
    REQUIRE(exit_status(shuffled, {}) == exit_status(forwards, {}));
  }
}

TEST_CASE("a run is clean against its own report, and with the rules that it generates", "[fuzz]") {
  for (int seed = 1; seed <= fuzz_rounds(60); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const std::vector<Snapshot> run = generate_run(dice, 100);
    const Options options = generate_options(dice);
    const Report report = saved(analyse(run, options));
    const Report known = analyse(run, options, {{}, "old.json", report, {}});
    REQUIRE(known.findings.empty());
    REQUIRE(known.baseline->fixed.empty());
    REQUIRE(analyse(run, options, {parse_rules(rules_for(report).text, "rules"), {}, {}, {}})
                .findings.empty());
  }
}
