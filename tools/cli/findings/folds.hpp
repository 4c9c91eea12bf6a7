// Which findings of one kind have one cause, and the words for them together.
#pragma once

#include <optional>
#include <string>

#include "tools/cli/findings/kinds.hpp"

namespace clleak {

// Whether it is about objects that no call path made more than once.
bool is_one_off(const Finding& finding);
// "2 buffers (8.0 KiB) and 1 kernel"
std::string amounts_in(const Members& members);
std::string function_key(const Frame& frame);

// The words for a finding that has all of their objects.
std::optional<Explanation> explain_sum(const Members& members);

// For notes about one type of object from the lines of one function.
Fold fold_by_function(const Finding& finding, const Explanation& words);
Fold fold_of_leak(const Finding& leak, const Explanation& words);

}  // namespace clleak
