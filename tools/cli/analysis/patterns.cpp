#include "tools/cli/analysis/patterns.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "common/text/module_names.hpp"
#include "common/text/strings.hpp"

namespace clleak {
namespace {

// Visits each substring of `length` letters in the pattern's plain parts, and each shorter part
// whole.
template <class Visit>
void for_each_key(std::string_view pattern, std::size_t length, Visit visit) {
  if (pattern.starts_with('^')) pattern.remove_prefix(1);
  if (pattern.ends_with('$')) pattern.remove_suffix(1);
  while (!pattern.empty()) {
    const std::string_view part = pattern.substr(0, pattern.find('*'));
    pattern.remove_prefix(std::min(part.size() + 1, pattern.size()));
    const std::size_t size = std::min(length, part.size());
    for (std::size_t at = 0; size > 0 && at + size <= part.size(); ++at)
      visit(part.substr(at, size));
  }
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
    if (found == std::string_view::npos || (at_start && found != 0)) return false;
    if (is_last) return true;
    text.remove_prefix(found + part.size());
    pattern.remove_prefix(part.size() + 1);
  }
}

std::vector<std::string> names_of(const Frame& frame) {
  std::vector<std::string> names = {frame.function, frame.hashed_function,
                                    frame.file,     last_part_of(frame.file),
                                    frame.module,   frame.module_path};
  // A rule that names a program then serves on both systems.
  if (is_windows_name(frame.module, "", ".exe")) names.emplace_back(stem_of_module(frame.module));
  std::erase(names, "");
  return names;
}

bool pattern_matches(std::string_view pattern, const Frame& frame) {
  return std::ranges::any_of(names_of(frame),
                             [&](std::string_view name) { return pattern_matches(pattern, name); });
}

PatternIndex::PatternIndex(std::vector<std::string_view> patterns)
    : patterns_(std::move(patterns)) {
  // Keys with the same hash share a count. That can only make the choice of a key less good.
  std::vector<std::uint32_t> counts(std::bit_ceil(16 * patterns_.size()));
  const auto count_of = [&](std::string_view key) -> std::uint32_t& {
    return counts[std::hash<std::string_view>()(key) & (counts.size() - 1)];
  };
  for (const std::string_view pattern : patterns_)
    for_each_key(pattern, longest_key, [&](std::string_view key) { ++count_of(key); });

  for (std::size_t position = 0; position < patterns_.size(); ++position) {
    std::string_view rarest;
    std::uint32_t least = UINT32_MAX;
    for_each_key(patterns_[position], longest_key, [&](std::string_view key) {
      if (const std::uint32_t count = count_of(key); count < least) {
        least = count;
        rarest = key;
      }
    });
    by_key_[rarest].push_back(position);
    key_lengths_.set(rarest.size());
  }
}

const std::vector<std::size_t>& PatternIndex::matching(const std::string& text) {
  const auto [answer, is_new] = answers_.try_emplace(text);
  std::vector<std::size_t>& found = answer->second;
  if (!is_new) return found;
  for (std::size_t length = 0; length <= longest_key; ++length) {
    for (std::size_t at = 0; key_lengths_[length] && at + length <= text.size(); ++at) {
      const auto filed = by_key_.find(std::string_view(text).substr(at, length));
      if (filed == by_key_.end()) continue;
      for (const std::size_t position : filed->second) {
        if (pattern_matches(patterns_[position], text)) found.push_back(position);
      }
    }
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace clleak
