#pragma once

#include <span>

#include "tools/cli/findings/kinds.hpp"

namespace clleak {

// The text and the page show findings with one cause as one entry. The JSON keeps each of them.
struct Entry {
  Members findings;  // at least one
  Explanation words;
  // Whether they are equals. Otherwise the first stands for all, and the words tell of the others.
  bool is_list = false;
  bool has_consequences = false;  // the first is the cause of the others

  [[nodiscard]] const Finding& first() const { return *findings.front(); }
  // Those whose figures add up to the entry's.
  [[nodiscard]] std::span<const Finding* const> summed() const {
    return std::span(findings).first(is_list ? findings.size() : 1);
  }
};

}  // namespace clleak
