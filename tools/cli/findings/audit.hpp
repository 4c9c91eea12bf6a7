// Each kind of finding is one function, in its own file, from the snapshots to findings.
#pragma once

#include <span>
#include <vector>

#include "clleak/shared/options.hpp"
#include "tools/cli/accept/causes.hpp"
#include "tools/cli/read/snapshot.hpp"
#include "tools/cli/report/report.hpp"
#include "tools/cli/symbols/call_paths.hpp"

namespace clleak {

struct Audit {
  std::span<const Snapshot> snapshots;  // in the order of Report::processes
  const Options& options;
  CallPaths& paths;
  AcceptedPaths accepted{};

  // Rules accept whole paths, and a baseline has shortened ones.
  [[nodiscard]] bool accepts(const std::string& kind, std::string_view object, const Stack& stack,
                             const std::string& kernel) const {
    return accepted.has(kind, object, stack, kernel) ||
           accepted.has(kind, object,
                        shortened(stack, static_cast<std::size_t>(options.num_callers)), kernel);
  }
};

std::vector<Finding> find_over_releases(const Audit& audit);
std::vector<Finding> find_uses_after_release(const Audit& audit);
std::vector<Finding> find_wrong_types(const Audit& audit);
std::vector<Finding> find_freed_in_use(const Audit& audit);
std::vector<Finding> find_leaks(const Audit& audit);
std::vector<Finding> find_open_mappings(const Audit& audit);
std::vector<Finding> find_backlogs(const Audit& audit);
std::vector<Finding> find_stalled(const Audit& audit);
std::vector<Finding> find_growth(const Audit& audit);
std::vector<Finding> find_live_at_death(const Audit& audit);
std::vector<Finding> find_unfinished_at_exit(const Audit& audit);
std::vector<Finding> find_driver_growth(const Audit& audit);
std::vector<Finding> find_driver_held(const Audit& audit);
std::vector<Finding> find_churn(const Audit& audit);
std::vector<Finding> find_unsynchronised(const Audit& audit);
std::vector<Finding> find_null_handles(const Audit& audit);
std::vector<Finding> find_late_calls(const Audit& audit);

}  // namespace clleak
