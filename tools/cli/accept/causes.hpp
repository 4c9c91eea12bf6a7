// The call paths of a finding, which suppressions and baselines accept one by one.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/cli/report/report.hpp"

namespace clleak {

// For a finding about queues, the enqueues: unless `all` is set, only those with a real share in
// it.
std::vector<Related> causes_of(const Finding& finding, bool all = false);

struct Parts {
  std::optional<Finding> accepted;
  std::optional<Finding> rest;
};

// `accepted` has a flag for each of causes_of. A finding about queues stays whole.
Parts split(Finding finding, const std::vector<bool>& accepted);

// Lets the analysis leave out what has been accepted.
class AcceptedPaths {
 public:
  void add(const Finding& finding, const Related& path);
  [[nodiscard]] bool has(const std::string& kind, std::string_view object, const Stack& stack,
                         const std::string& kernel) const;

 private:
  std::set<std::string> keys_;
};

}  // namespace clleak
