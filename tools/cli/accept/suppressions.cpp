#include "tools/cli/accept/suppressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <span>
#include <stdexcept>

#include "clleak/shared/printable.hpp"
#include "clleak/shared/text.hpp"
#include "tools/cli/accept/causes.hpp"
#include "tools/cli/report/kinds.hpp"

namespace clleak {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view link = " < ";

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

std::string kind_from(std::string_view typed) {
  std::string kind;
  for (const char letter : typed)
    kind +=
        letter == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (kind == "*" || place_of_kind(kind) < finding_kinds.size()) return kind;
  std::string kinds;
  for (const Kind& known : finding_kinds) kinds.append(known.name).append(", ");
  throw std::invalid_argument(
      fmt::format("unknown kind '{}' (the kinds are {}and * for any)", typed, kinds));
}

Rule rule_from(std::string_view line) {
  if (line.starts_with('{'))
    throw std::invalid_argument(
        "this looks like Valgrind's format; write kind:pattern, as in leak:load_weights");
  const std::size_t colon = line.find(':');
  if (colon == none)
    throw std::invalid_argument(fmt::format(
        "expected kind:pattern, as in leak:load_weights, not '{}'", line.substr(0, 80)));
  Rule rule{{}, kind_from(trimmed(line.substr(0, colon))), {}};
  for (std::size_t start = colon + 1; start <= line.size();) {
    const std::size_t end = std::min(line.find(link, start), line.size());
    const std::string& pattern =
        rule.patterns.emplace_back(trimmed(line.substr(start, end - start)));
    if (pattern.empty() || pattern == "^" || pattern == "$")
      throw std::invalid_argument(
          "the pattern is empty; write * to accept every finding of this kind");
    start = end + link.size();
  }
  rule.use.rule = fmt::format("{}:{}", rule.kind, fmt::join(rule.patterns, link));
  return rule;
}

// What a rule cannot spell becomes a *.
std::string pattern_for(const Frame& frame) {
  std::string name = !frame.function.empty() ? frame.function : frame.module;
  if (name.empty()) return "*";
  const bool is_plain = printable(name) == name;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool is_odd = !is_plain && std::isprint(static_cast<unsigned char>(name[i])) == 0;
    if (is_odd || (name[i] == ' ' && (name[i + 1] == '#' || name[i + 1] == '<'))) name[i] = '*';
  }
  return "^" + name + "$";
}

std::string rule_for(const Finding& finding, const Related& path) {
  // Enough to tell one caller from another, and few enough to outlast changes further out.
  constexpr std::size_t most_frames = 4;
  const auto frames = std::span(path.stack).subspan(site_index(path.stack));
  if (frames.empty()) return finding.kind + ":*";
  const bool is_name =
      !path.call.empty() && std::ranges::all_of(path.call, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_';
      });
  std::string rule = finding.kind + ":" + (is_name ? path.call : "*");
  for (const Frame& frame : frames.first(std::min(frames.size(), most_frames)))
    rule.append(link).append(pattern_for(frame));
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
    if (found == none || (at_start && found != 0)) return false;
    if (is_last) return true;
    text.remove_prefix(found + part.size());
    pattern.remove_prefix(part.size() + 1);
  }
}

bool Rule::matches(const std::string& finding_kind, const Related& path) const {
  if (kind != "*" && kind != finding_kind) return false;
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
  if (text.find('\0') != none)
    throw std::runtime_error(file +
                             ":1: this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  std::vector<Rule> rules;
  int number = 0;
  for (const std::string& whole : split(text, text.find('\n') != none ? '\n' : '\r')) {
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

std::string rules_for(const Report& report) {
  std::string text = "# For clleak --suppressions. Each rule is kind:call < site < caller < ...\n";
  std::set<std::string> written;
  for (const Finding& finding : report.findings) {
    std::string rules;
    for (const Related& path : causes_of(finding)) {
      if (const std::string rule = rule_for(finding, path); written.insert(rule).second)
        rules += rule + '\n';
    }
    if (!rules.empty()) text += "\n# " + printable(finding.summary) + '\n' + rules;
  }
  return text;
}

}  // namespace clleak
