#include "tools/cli/analysis/suppressions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include <span>
#include <stdexcept>

#include "common/text/strings.hpp"

namespace clleak {
namespace {

constexpr std::size_t not_found = std::string_view::npos;

bool frame_matches(std::string_view pattern, const Frame& frame) {
  const auto matches = [&](std::string_view text) {
    return !text.empty() && pattern_matches(pattern, text);
  };
  const std::string_view file = frame.file;
  return pattern == "*" || matches(frame.function) || matches(file) ||
         matches(file.substr(file.rfind('/') + 1)) || matches(frame.module) ||
         matches(frame.module_path);
}

// A # inside a word, as in {lambda()#2}, starts no comment.
std::string_view without_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#')
             ? ""
             : trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

std::optional<Kind> kind_from(std::string_view typed) {
  std::string kind;
  for (const char letter : typed)
    kind +=
        letter == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (kind == "*" || value_named<Kind>(kind)) return value_named<Kind>(kind);
  std::string kinds;
  for (const KindRow& known : kind_table) kinds.append(known.name).append(", ");
  throw std::invalid_argument(
      fmt::format("unknown kind '{}' (the kinds are {}and * for any)", typed, kinds));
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
  return rule;
}

}  // namespace

bool pattern_matches(std::string_view pattern, std::string_view text) {
  bool at_start = pattern.starts_with('^');
  if (at_start) pattern.remove_prefix(1);
  const bool at_end = pattern.ends_with('$');
  if (at_end) pattern.remove_suffix(1);
  for (;; at_start = false) {
    const std::string_view part = pattern.substr(0, pattern.find('*'));
    const bool is_last = part.size() == pattern.size();
    if (is_last && at_end) return at_start ? text == part : text.ends_with(part);
    const std::size_t found = text.find(part);
    if (found == not_found || (at_start && found != 0)) return false;
    if (is_last) return true;
    text.remove_prefix(found + part.size());
    pattern.remove_prefix(part.size() + 1);
  }
}

bool Rule::matches(const OpenEnum<Kind>& finding_kind, const Related& path) const {
  if (kind && finding_kind != *kind) return false;
  const std::string& first = patterns.front();
  if (patterns.size() > 1) {
    const auto frames = std::span(path.stack).subspan(site_index(path.stack));
    return patterns.size() <= frames.size() + 1 && pattern_matches(first, path.call) &&
           std::equal(patterns.begin() + 1, patterns.end(), frames.begin(), frame_matches);
  }
  const auto is_named = [&](const std::string& kernel) { return pattern_matches(first, kernel); };
  return first == "*" || (!path.kernels.empty() && std::ranges::all_of(path.kernels, is_named)) ||
         std::ranges::any_of(path.stack,
                             [&](const Frame& frame) { return frame_matches(first, frame); });
}

std::vector<Rule> parse_rules(std::string_view text, const std::string& file) {
  if (text.find('\0') != not_found)
    throw std::runtime_error(file +
                             ":1: this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  std::vector<Rule> rules;
  int number = 0;
  for (const std::string& whole : split(text, text.find('\n') != not_found ? '\n' : '\r')) {
    ++number;
    constexpr std::string_view byte_order_mark =
        "\xEF\xBB\xBF";  // on any line, if files were joined
    const std::string_view line = without_comment(std::string_view(whole).substr(
        whole.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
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

std::optional<Rule> recorded_rule(const RuleUse& use) {
  try {
    return rule_from(use.rule);
  } catch (const std::invalid_argument&) {
    return {};
  }
}

}  // namespace clleak
