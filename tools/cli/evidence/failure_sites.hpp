// Findings about calls that the driver refused.
#pragma once

#include <functional>
#include <vector>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

Audit past_wrappers_of_failures(const Audit& audit);

// The path of the call, with the error's name.
Related path_of(const Audit& by_failure, Role role, std::size_t process,
                const ledger::FailureRecord& failure);

// It may add to the part that a record has been given, and returns whether the kind takes it.
using TakeFailure = std::function<bool(std::size_t process, const ledger::FailureRecord&, Part&)>;

// One finding for each site, from the records that are of that kind.
std::vector<Finding> find_failures(const Audit& whole, Kind kind, Severity severity,
                                   const TakeFailure& take);

}  // namespace clleak
