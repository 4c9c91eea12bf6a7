// Adds up the parts of a finding.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "tools/cli/model/finding.hpp"

namespace clleak {

// Copies of one line have a stack each, and many threads may wait in the same call. Processes and
// severities stay apart, since a merge or a baseline may take one and leave the other. The worst
// comes first, and then the largest.
std::vector<Part> one_for_each_path(std::vector<Part> parts);

// The parts must have one cause, and there must be at least one. Their order does not matter.
Finding sum_of(std::vector<Part> all, int num_callers);

// Sums the entries that have the same role, call path and kernels. Within a role the commonest
// comes first, but the very first entry is one from `site`, if there is any.
std::vector<Related> summed_by_path(std::vector<Related> related, const std::string& site);

// How many of the parts' objects or commands each kernel has.
std::map<std::string, std::uint64_t> counts_by_kernel(std::span<const Part> parts);

}  // namespace clleak
