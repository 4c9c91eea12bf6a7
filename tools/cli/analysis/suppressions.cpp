#include "tools/cli/analysis/suppressions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "common/text/strings.hpp"
#include "common/text/typed_name.hpp"
#include "tools/cli/model/rust_names.hpp"

namespace clleak {
namespace {

constexpr std::size_t not_found = std::string_view::npos;

// A # inside a word, as in {lambda()#2}, starts no comment.
std::string_view without_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#')
             ? ""
             : trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

std::optional<Kind> kind_from(std::string_view typed) {
  const std::string kind = canonical_name(typed);
  if (kind == "*" || value_named<Kind>(kind)) return value_named<Kind>(kind);
  std::string kinds;
  for (const KindRow& known : kind_table) kinds.append(known.name).append(", ");
  throw std::invalid_argument(
      fmt::format("unknown kind '{}' (the kinds are {}and * for any)", typed, kinds));
}

// A rule for a whole Rust name may have the hash of one build in it. It must hold for every build.
std::string without_rust_hash(const std::string& pattern) {
  if (!pattern.starts_with('^') || !pattern.ends_with('$')) return pattern;
  return "^" + plain_rust_name(pattern.substr(1, pattern.size() - 2)) + "$";
}

Rule rule_from(std::string_view line) {
  if (line.starts_with('{'))
    throw std::invalid_argument(
        "this looks like Valgrind's format; write kind:pattern, as in leak:load_weights");
  const std::size_t colon = line.find(':');
  if (colon == not_found)
    throw std::invalid_argument(fmt::format(
        "expected kind:pattern, as in leak:load_weights, not '{}'", line.substr(0, 80)));
  Rule rule{{}, kind_from(trimmed(line.substr(0, colon))), {}};
  for (std::size_t start = colon + 1; start <= line.size();) {
    const std::size_t end = std::min(line.find(chain_link, start), line.size());
    const std::string& pattern =
        rule.patterns.emplace_back(trimmed(line.substr(start, end - start)));
    if (pattern.empty() || pattern == "^" || pattern == "$")
      throw std::invalid_argument(
          "the pattern is empty; write * to accept every finding of this kind");
    start = end + chain_link.size();
  }
  rule.use.rule = fmt::format("{}:{}", rule.kind ? name_of(*rule.kind) : "*",
                              fmt::join(rule.patterns, chain_link));
  for (std::string& pattern : rule.patterns) pattern = without_rust_hash(pattern);
  return rule;
}

}  // namespace

std::vector<Rule> parse_rules(std::string_view text, const std::string& file) {
  if (text.find('\0') != not_found)
    throw std::runtime_error(file +
                             ":1: this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  std::vector<Rule> rules;
  int number = 0;
  const char line_end = text.find('\n') != not_found ? '\n' : '\r';
  // `split` would make a string of every line at once, which a large file has no room for.
  while (!text.empty()) {
    const std::string_view whole = text.substr(0, text.find(line_end));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    ++number;
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";  // on any line of joined files
    const std::string_view line = without_comment(
        whole.substr(whole.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
    if (line.empty()) continue;
    try {
      RuleUse& use = rules.emplace_back(rule_from(line)).use;
      use.file = file;
      use.line = number;
    } catch (const std::invalid_argument& problem) {
      throw std::runtime_error(fmt::format("{}:{}: {}", file, number, problem.what()));
    }
  }
  return rules;
}

std::vector<Rule> recorded_rules(const std::vector<RuleUse>& uses) {
  std::vector<Rule> rules;
  for (const RuleUse& use : uses) {
    try {
      rules.emplace_back(rule_from(use.rule)).use = use;
    } catch (const std::invalid_argument&) {
      // A later release wrote it, for a kind that this one does not know.
    }
  }
  return rules;
}

void add_rule_uses(std::vector<RuleUse>& uses, const std::vector<RuleUse>& more) {
  uses.reserve(uses.size() + more.size());  // so that the keys, which point into it, stay valid
  std::map<std::pair<int, std::string_view>, RuleUse*> listed;
  for (RuleUse& use : uses) listed.try_emplace({use.line, use.rule}, &use);
  for (const RuleUse& use : more) {
    RuleUse*& known = listed[{use.line, use.rule}];
    if (known != nullptr) {
      known->hits += use.hits;
    } else {
      known = &uses.emplace_back(use);
    }
  }
}

}  // namespace clleak
