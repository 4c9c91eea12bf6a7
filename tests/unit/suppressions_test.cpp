#include "tools/cli/analysis/suppressions.hpp"

#include <fnmatch.h>

#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/output/suppression_rules.hpp"

using namespace clleak;

namespace {

std::string random_text(test::Dice& dice, std::string_view letters, std::size_t longest) {
  std::string text(dice.below(longest + 1), ' ');
  for (char& letter : text) letter = letters[dice.below(letters.size())];
  return text;
}

}  // namespace

TEST_CASE("patterns agree with the C library's wildcards") {
  test::Dice dice(1);
  for (int round = 0; round < 20'000; ++round) {
    const std::string middle = random_text(dice, "ab*", 5);
    const std::string text = random_text(dice, "ab", 7);
    const bool at_start = dice.below(2) == 0;
    const bool at_end = dice.below(2) == 0;
    const std::string pattern = (at_start ? "^" : "") + middle + (at_end ? "$" : "");
    const std::string glob = (at_start ? "" : "*") + middle + (at_end ? "" : "*");
    CAPTURE(pattern, text);
    REQUIRE(pattern_matches(pattern, text) == (::fnmatch(glob.c_str(), text.c_str(), 0) == 0));
  }
}

TEST_CASE("a file of rules reads the same however it was typed") {
  const std::string text = GENERATE(
      "leak:gpu::load\nuse-after-release:{lambda()#2}\n",
      "\xEF\xBB\xBFleak:gpu::load\r\n\r\nuse-after-release:{lambda()#2}",
      "# a comment\n  LEAK : gpu::load \t\n\n\t# another\nUse_After_Release:{lambda()#2}  # why\n",
      "leak:gpu::load\ruse-after-release:{lambda()#2}\r");
  const std::vector<Rule> rules = parse_rules(text, "f");
  REQUIRE(rules.size() == 2);
  CHECK(rules[0].use.rule == "leak:gpu::load");
  CHECK(rules[1].use.rule == "use-after-release:{lambda()#2}");
}

TEST_CASE("a bad rule is named by file and line") {
  const auto [line, message] =
      GENERATE(table<std::string, std::string>({{"load_weights", "f:3: expected kind:pattern"},
                                                {"gpu::load", "f:3: unknown kind 'gpu'"},
                                                {"leak:", "f:3: the pattern is empty"},
                                                {"leak: # later", "f:3: the pattern is empty"},
                                                {"{", "f:3: this looks like Valgrind's"},
                                                {std::string("l\0e\0", 4), "UTF-16"}}));
  CHECK_THROWS_WITH(parse_rules("leak:a\r\n\r\n" + line, "f"), Contains(message));
}

TEST_CASE("a generated rule matches its finding, whatever the names") {
  test::Dice dice(1);
  for (int round = 0; round < 3000; ++round) {
    Related path{Role::path, 1, "clCreateBuffer", Stack(1 + dice.below(5))};
    for (Frame& frame : path.stack)
      (dice.below(4) == 0 ? frame.module : frame.function) =
          random_text(dice, "a <#*^$:\n\r\t\xff", 6);
    Report report;
    Finding& finding = report.findings.emplace_back();
    finding.kind = Kind::leak;
    finding.object = Object::named("two\nlines");
    finding.parts.emplace_back().related = {path};
    const std::string text = rules_for(report);
    CAPTURE(text);
    const std::vector<Rule> rules = parse_rules(text, "f");
    REQUIRE(rules.size() == 1);
    REQUIRE(rules[0].matches(Kind::leak, path));
  }
}
