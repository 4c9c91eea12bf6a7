#include "tools/cli/analysis/suppressions.hpp"

#include <regex>

#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/analysis/rule_index.hpp"
#include "tools/cli/output/suppression_rules.hpp"

using namespace clleak;

namespace {

std::string random_text(test::Dice& dice, std::string_view letters, std::size_t longest) {
  std::string text(dice.below(longest + 1), ' ');
  for (char& letter : text) letter = letters[dice.below(letters.size())];
  return text;
}

// What docs/accepting.md says of one rule, word for word.
bool accepts(const Rule& rule, Kind kind, const Related& path) {
  const auto in_frame = [](const std::string& pattern, const Frame& frame) {
    const std::array texts = {frame.function, frame.file,
                              frame.file.substr(frame.file.rfind('/') + 1), frame.module,
                              frame.module_path};
    return pattern == "*" || std::ranges::any_of(texts, [&](const std::string& text) {
             return !text.empty() && pattern_matches(pattern, text);
           });
  };
  if (rule.kind && rule.kind != kind) return false;
  const std::string& first = rule.patterns.front();
  if (rule.patterns.size() > 1) {
    const auto frames = std::span(path.stack).subspan(path_start(path.stack));
    return rule.patterns.size() <= frames.size() + 1 && pattern_matches(first, path.call) &&
           std::equal(rule.patterns.begin() + 1, rule.patterns.end(), frames.begin(), in_frame);
  }
  const auto is_named = [&](const std::string& kernel) { return pattern_matches(first, kernel); };
  return first == "*" || (!path.kernels.empty() && std::ranges::all_of(path.kernels, is_named)) ||
         std::ranges::any_of(path.stack, [&](const auto& frame) { return in_frame(first, frame); });
}

Rule random_rule(test::Dice& dice) {
  Rule rule{{}, std::array<std::optional<Kind>, 3>{Kind::leak, Kind::growth}[dice.below(3)], {}};
  rule.patterns.resize(1 + dice.below(3));
  for (std::string& pattern : rule.patterns) {
    pattern = (dice.below(3) == 0 ? "^" : "") + random_text(dice, "aaabb*", 11) +
              (dice.below(3) == 0 ? "$" : "");
    if (pattern.size() < 2) pattern = "*";
  }
  return rule;
}

Related random_path(test::Dice& dice) {
  const auto name = [&] { return dice.below(3) == 0 ? "" : random_text(dice, "aaaabbb/", 14); };
  Related path{Role::path, 1, name(), Stack(dice.below(4))};
  for (Frame& frame : path.stack) {
    frame = {name(), name(), 0, name(), name(), 0, {}};
    frame.binding = dice.below(4) == 0;
  }
  path.kernels.resize(dice.below(3));
  std::ranges::generate(path.kernels, name);
  return path;
}

}  // namespace

TEST_CASE("the index of rules finds the same rule as trying each in turn") {
  test::Dice dice(1);
  int matched = 0;
  constexpr int rounds = 100;
  constexpr int paths = 20;
  for (int round = 0; round < rounds; ++round) {
    std::vector<Rule> rules(dice.below(16));
    std::ranges::generate(rules, [&] { return random_rule(dice); });
    RuleIndex index(rules);
    for (int i = 0; i < paths; ++i) {
      const Related path = random_path(dice);
      const auto first = std::ranges::find_if(
          rules, [&](const Rule& rule) { return accepts(rule, Kind::leak, path); });
      matched += first != rules.end() ? 1 : 0;
      REQUIRE(index.first_match(Kind::leak, path).value_or(rules.size()) ==
              static_cast<std::size_t>(first - rules.begin()));
    }
  }
  CHECK(matched > rounds * paths / 4);
  CHECK(matched < rounds * paths / 4 * 3);
}

TEST_CASE("patterns agree with regular expressions") {
  test::Dice dice(1);
  const std::regex star("[*]");
  for (int round = 0; round < 3000; ++round) {
    const std::string middle = random_text(dice, "ab*", 5);
    const std::string text = random_text(dice, "ab", 7);
    const bool at_start = dice.below(2) == 0;
    const bool at_end = dice.below(2) == 0;
    const std::string pattern = (at_start ? "^" : "") + middle + (at_end ? "$" : "");
    CAPTURE(pattern, text);
    REQUIRE(pattern_matches(pattern, text) ==
            std::regex_search(text, std::regex(std::regex_replace(pattern, star, ".*"))));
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
  int with_a_rule = 0;
  for (int round = 0; round < 3000; ++round) {
    Related path{Role::path, 1, "clCreateBuffer", Stack(1 + dice.below(5))};
    for (Frame& frame : path.stack)
      (dice.below(4) == 0 ? frame.module : frame.function) =
          random_text(dice, "a <#*^$:\n\r\t\xff", 6);
    Report report;
    Finding& finding = report.findings.emplace_back();
    finding.kind = Kind::leak;
    finding.object = Object::named("two\nlines");
    finding.related = {path};
    finding.parts = {Part{finding}};
    const std::string text = rules_for(report).text;
    CAPTURE(text);
    const std::vector<Rule> rules = parse_rules(text, "f");
    if (rules.empty()) {
      REQUIRE_THAT(text, Contains("# warning: "));
      continue;
    }
    ++with_a_rule;
    REQUIRE(rules.size() == 1);
    REQUIRE(rules[0].patterns.back().find_first_not_of("^*$") != std::string::npos);
    REQUIRE(RuleIndex(rules).first_match(Kind::leak, path) == 0);
  }
  CHECK(with_a_rule > 2000);
}
