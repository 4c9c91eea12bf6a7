// Adds up the parts of a finding.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "tools/cli/model/finding.hpp"

namespace clleak {

// Call it whenever the parts have changed. It needs at least one. The order of the parts does not
// matter, and the finding keeps its call site.
void add_up_parts(Finding& finding, int num_callers);

// Makes one finding of those that have the same cause.
std::vector<Finding> joined(std::vector<Finding> findings, int num_callers);

// Sums the entries that have the same role, call path and kernels. Within a role the commonest
// comes first, but the very first entry is one from `site`, if there is any.
std::vector<Related> summed_by_path(std::vector<Related> related, const std::string& site);

// How many of the parts' objects or commands each kernel has.
std::map<std::string, std::uint64_t> counts_by_kernel(std::span<const Part> parts);

}  // namespace clleak
