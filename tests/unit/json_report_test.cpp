#include "tools/cli/output/json_report.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "common/platform/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tests/unit/saved_reports.hpp"
#include "tools/cli/findings/explanation.hpp"
#include "tools/cli/output/text_report.hpp"
#include "tools/cli/read/saved_report.hpp"

using namespace clleak;

namespace {
// Users have stored reports like this one. It must never be edited.
const std::string format_1 = read_file(SOURCE_DIR "/tests/samples/report-format-1.json");

// One finding of each kind, from before findings had parts, and from after.
const std::string every_kind =
    read_file(SOURCE_DIR "/tests/samples/report-format-1-every-kind.json");
const std::string with_parts = read_file(SOURCE_DIR "/tests/samples/report-format-1-parts.json");

// Written again, it may have more fields, but no fewer.
void check_nothing_is_lost(const std::string& sample) {
  using Json = nlohmann::json;
  for (const Json& change :
       Json::diff(Json::parse(sample), Json::parse(to_json_text(from_json_text(sample))))) {
    CAPTURE(change);
    // The words of a finding that has its parts are written afresh, and may change.
    const std::string path = change["path"];
    const bool is_wording = path.ends_with("/summary") || path.ends_with("/advice") ||
                            path.find("/details/") != std::string::npos;
    CHECK((change["op"] == "add" || (is_wording && sample != every_kind && sample != format_1)));
  }
}

}  // namespace

TEST_CASE("a format 1 report opens whole") {
  const Report report = from_json_text(format_1);
  CHECK(report.verdict == Verdict::findings);
  std::vector<OpenEnum<Kind>> kinds;
  for (const Finding& finding : report.findings) {
    if (kinds.empty() || kinds.back() != finding.kind) kinds.push_back(finding.kind);
  }
  CHECK(kinds == std::vector<OpenEnum<Kind>>{Kind::leak, Kind::backlog, Kind::live_at_death,
                                             Kind::unfinished_at_exit});
  check_nothing_is_lost(format_1);
}

TEST_CASE("the text of a saved report has every part of it") {
  CHECK(to_text(from_json_text(format_1), {}, {}) ==
        read_file(SOURCE_DIR "/tests/samples/report-format-1.txt"));
}

TEST_CASE("each released kind keeps its name") {
  std::set<std::string> in_sample;
  for (const Finding& finding : from_json_text(every_kind).findings) {
    CHECK(finding.kind.known().has_value());
    in_sample.insert(finding.kind.name());
  }
  CHECK(in_sample.size() == 17);
}

TEST_CASE("the facts of an older finding are recovered from its words") {
  for (Finding finding : from_json_text(every_kind).findings) {
    const Explanation stored = finding.stored_words.value();
    finding.stored_words.reset();
    // The words of some kinds have changed since.
    if (finding.kind == Kind::unfinished_at_exit) {
      CHECK_THAT(explain(finding).advice, StartsWith("Call clFinish"));
      continue;
    }
    if (finding.kind != Kind::live_at_death) CHECK(explain(finding).summary == stored.summary);
    if (finding.kind != Kind::leak && finding.kind != Kind::over_release &&
        finding.kind != Kind::wrong_type && finding.kind != Kind::driver_growth)
      CHECK(explain(finding).advice == stored.advice);
  }
}

TEST_CASE("older findings get new totals when they are merged, and keep their rates") {
  const Report sum = test::merge_of(
      {from_json_text(every_kind), test::from_other_processes(from_json_text(every_kind))});
  Options options;
  options.show_notes = true;
  const std::string text = to_text(sum, options, {});
  CHECK_THAT(text, Contains("6 commands held up by 2 user events that the program never set") &&
                       Contains("20,002 unfinished commands piled up on 2 queues") &&
                       Contains("finished per second") && Contains("one per 2 commands"));
  CHECK(to_text(from_json_text(to_json_text(sum)), options, {}) == text);
}

TEST_CASE("an older report's process is a copy only if its findings are equal too") {
  const Report report = from_json_text(with_parts);
  CHECK(test::merge_of({report, from_json_text(with_parts)}) == test::merge_of({report}));
  CHECK(test::merge_of({report, from_json_text(to_json_text(report))}).processes ==
        report.processes);

  nlohmann::json other = nlohmann::json::parse(with_parts);
  other["findings"][0]["count"] = 1000;
  CHECK(test::merge_of({report, from_json_text(other.dump())}).processes.size() ==
        report.processes.size() + report.findings[0].processes.size());
}

TEST_CASE("each part of an older finding gets its own severity") {
  nlohmann::json older = nlohmann::json::parse(with_parts);
  nlohmann::json& findings = older["findings"];
  nlohmann::json& stalled =
      *std::find_if(findings.begin(), findings.end(),
                    [](const auto& finding) { return finding["kind"] == "stalled"; });
  stalled["parts"].push_back({{"figures", {{"commands", 1}}}});
  const Report report = from_json_text(older.dump());
  const auto read = std::ranges::find(report.findings, OpenEnum(Kind::stalled), &Finding::kind);
  CHECK(read->parts.front().severity == Severity::error);
  CHECK(read->parts.back().severity == Severity::note);
}

TEST_CASE("an older finding that loses a path claims nothing of the old total") {
  const Report report = test::merge_of({from_json_text(format_1)},
                                       {parse_rules("leak:load_weights", "rules"), {}, {}, {}});
  const auto leak = std::ranges::find(report.findings, 4, &Finding::suppressed);
  REQUIRE(leak != report.findings.end());
  CHECK(explain(*leak).summary == "1 buffer never released");
  CHECK(leak->kept_alive == std::vector<ObjectTotal>{{ObjectType::context, 1, 0}});
}

TEST_CASE("what a later release adds is kept, and is shown in its own words") {
  nlohmann::json later = nlohmann::json::parse(with_parts);
  nlohmann::json& finding = later["findings"][0];
  finding["kind"] = "new-kind";
  finding["object"] = "new-object";
  finding["summary"] = "something new";
  finding["figures"]["new_figure"] = 7;
  finding["related"][0]["role"] = "new-role";
  check_nothing_is_lost(later.dump());
  const Report report = from_json_text(later.dump());
  CHECK_THAT(to_text(report, {}, {}), Contains("error: new-kind: something new"));
  const Report sum = test::merge_of({report, test::from_other_processes(report)});
  CHECK_THAT(to_text(sum, {}, {}), Contains("together have 6 cases"));
  Report third = report;
  for (Process& process : third.processes) process.id += " again";
  CHECK_THAT(to_text(test::merge_of({from_json_text(to_json_text(sum)), third}), {}, {}),
             Contains("together have 9 cases") && !Contains("6 cases"));
}

TEST_CASE("a report that an editor saved with a BOM opens") {
  CHECK(from_json_text("\xEF\xBB\xBF" + format_1) == from_json_text(format_1));
}

TEST_CASE("a report that cannot be read says why") {
  CHECK_THROWS_WITH(from_json_text(R"({"format": 2})"), Contains("it has format 2"));
  CHECK_THROWS_WITH(from_json_text(R"({"format": 1})"), Contains("'verdict' not found"));
  CHECK_THROWS_WITH(from_json_text(R"({"format": 1, "verdict": "fine"})"), "unknown value 'fine'");
  for (std::size_t size = 0; size + 2 < format_1.size(); size += 997) {
    CHECK_THROWS_AS(from_json_text(format_1.substr(0, size)), std::runtime_error);
  }
}

TEST_CASE("a corrupt report gives a report or an error, never a crash", "[fuzz]") {
  using Json = nlohmann::json;
  const Json whole = Json::parse(GENERATE(format_1, with_parts));
  const Json leaves = whole.flatten();
  const Json odd_values = Json::parse(
      R"([null, -1, 0, 18446744073709551615, 1e300, "", "\u001b[2J", [], {}, [[]], [{}], true])");
  test::Dice dice(1);
  const int rounds = test::fuzz_rounds(100);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    Json damaged = whole;
    Json::json_pointer pointer(
        std::next(leaves.begin(), static_cast<long>(dice.below(leaves.size()))).key());
    while (!pointer.empty() && dice.below(3) == 0) pointer.pop_back();
    damaged[pointer] = odd_values[dice.below(odd_values.size())];
    std::string text = damaged.dump();
    if (round % 8 == 0) text[dice.below(text.size())] = static_cast<char>(dice.below(256));
    try {
      Report report = from_json_text(text);
      if (round % 2 == 0) {
        const Acceptance acceptance{
            parse_rules("*:load_weights", "rules"), {}, ungrouped(report), Leaks::recurring};
        report = test::merge_of({report, test::from_other_processes(report), report}, acceptance);
      }
      CHECK_THAT(to_text(report, {}, {}), Contains("SUMMARY: ") && !Contains("\x1b"));
      CHECK(from_json_text(to_json_text(report)).findings.size() == report.findings.size());
    } catch (const std::runtime_error&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
  CHECK(refused < rounds);
}

TEST_CASE("a report that is nested without end is refused") {
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  CHECK_THROWS_WITH(from_json_text(R"({"format": 1, "verdict": )" + deep + ", \"gaps\": 1}"),
                    Contains("nested"));
}
