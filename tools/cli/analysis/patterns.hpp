#pragma once

#include <bitset>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tools/cli/model/stack.hpp"

namespace clleak {

// A substring, in which * stands for anything, and ^ and $ for the two ends.
bool pattern_matches(std::string_view pattern, std::string_view text);

// The texts of a frame that a pattern is tried on. None of them is empty.
std::vector<std::string> names_of(const Frame& frame);
bool pattern_matches(std::string_view pattern, const Frame& frame);

// Finds those of many patterns that match a text, without trying each.
//
// A pattern can match only a text that has all of its plain parts. So it is filed under a few
// letters from one of them, the letters that the fewest other patterns have. A text is then tried
// only against the patterns that are filed under letters of its own.
class PatternIndex {
 public:
  // The texts must outlive it.
  explicit PatternIndex(std::vector<std::string_view> patterns);

  // Their positions in the list. Each distinct text is looked at once.
  const std::vector<std::size_t>& matching(const std::string& text);

 private:
  static constexpr std::size_t longest_key = 8;

  std::vector<std::string_view> patterns_;
  // A pattern with no plain part has the empty key, which every text has.
  std::unordered_map<std::string_view, std::vector<std::size_t>> by_key_;
  std::bitset<longest_key + 1> key_lengths_;
  std::unordered_map<std::string, std::vector<std::size_t>> answers_;
};

}  // namespace clleak
