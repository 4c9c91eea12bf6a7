// The call paths that cause a finding. Rules and baselines accept them one by one.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tools/cli/model/finding.hpp"

namespace clleak {

// As the report shows them. For a finding about queues they are the enqueues: unless `all` is set,
// only those with a real share in it.
std::vector<Related> shown_causes(const Finding& finding, bool all = false);

// Likewise, but with whole stacks, and with a path of its own for each kernel.
std::vector<Related> whole_causes(const Finding& finding);

struct Halves {
  std::optional<Finding> taken;
  std::optional<Finding> rest;
};

// Takes the paths that `take` chooses. `causes` come from one of the functions above. A finding
// about queues is taken whole if all its causes are chosen, and otherwise not at all.
Halves split(Finding finding, const std::vector<Related>& causes,
             const std::function<bool(const Related&)>& take, int num_callers);

// For a finding whose stacks have changed: one finding for each site that its paths now have.
std::vector<Finding> split_by_site(Finding finding, int num_callers);

}  // namespace clleak
