#include "tools/cli/report/json_report.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "clleak/shared/posix.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/report/text_report.hpp"

using namespace clleak;

namespace {
// Users have stored reports like this one. It must never be edited.
const std::string format_1 = read_file(SOURCE_DIR "/tests/samples/report-format-1.json");

// Written again, it may have more fields, but no fewer.
void check_nothing_is_lost(const std::string& sample) {
  using Json = nlohmann::json;
  for (const Json& change :
       Json::diff(Json::parse(sample), Json::parse(to_json_text(from_json_text(sample))))) {
    CAPTURE(change);
    CHECK(change["op"] == "add");
  }
}

}  // namespace

TEST_CASE("a format 1 report opens whole") {
  const Report report = from_json_text(format_1);
  CHECK(report.verdict == Verdict::findings);
  std::vector<std::string> kinds;
  for (const Finding& finding : report.findings) {
    if (kinds.empty() || kinds.back() != finding.kind) kinds.push_back(finding.kind);
  }
  CHECK(kinds ==
        std::vector<std::string>{"leak", "backlog", "live-at-death", "unfinished-at-exit"});
  check_nothing_is_lost(format_1);
}

TEST_CASE("the text of a saved report has every part of it") {
  CHECK(to_text(from_json_text(format_1), {}, {}) ==
        read_file(SOURCE_DIR "/tests/samples/report-format-1.txt"));
}

TEST_CASE("a report that an editor saved with a BOM opens") {
  CHECK(from_json_text("\xEF\xBB\xBF" + format_1) == from_json_text(format_1));
}

TEST_CASE("a report that cannot be read says why") {
  CHECK_THROWS_WITH(from_json_text(R"({"format": 2})"), Catch::Contains("it has format 2"));
  CHECK_THROWS_WITH(from_json_text(R"({"format": 1})"), Catch::Contains("'verdict' not found"));
  CHECK_THROWS_WITH(from_json_text(R"({"format": 1, "verdict": "fine"})"), "unknown value 'fine'");
  for (std::size_t size = 0; size + 2 < format_1.size(); size += 997) {
    CHECK_THROWS_AS(from_json_text(format_1.substr(0, size)), std::runtime_error);
  }
}

TEST_CASE("a corrupt report gives a report or an error, never a crash", "[fuzz]") {
  using Json = nlohmann::json;
  const Json whole = Json::parse(format_1);
  const Json leaves = whole.flatten();
  const Json odd_values = Json::parse(
      R"([null, -1, 0, 18446744073709551615, 1e300, "", "\u001b[2J", [], {}, [[]], [{}], true])");
  test::Dice dice(1);
  const int rounds = test::fuzz_rounds(150);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    Json damaged = whole;
    Json::json_pointer place(
        std::next(leaves.begin(), static_cast<long>(dice.below(leaves.size()))).key());
    while (!place.empty() && dice.below(3) == 0) place.pop_back();
    damaged[place] = odd_values[dice.below(odd_values.size())];
    std::string text = damaged.dump();
    if (round % 8 == 0) text[dice.below(text.size())] = static_cast<char>(dice.below(256));
    try {
      const Report report = from_json_text(text);
      CHECK_THAT(to_text(report, {}, {}), Catch::Contains("SUMMARY: ") && !Catch::Contains("\x1b"));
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
                    Catch::Contains("nested"));
}
