// Findings about bad calls, grouped by the call site and the type of object.
#pragma once

#include <functional>
#include <vector>

#include "tools/cli/findings/audit.hpp"

namespace clleak {

// Gives a finding its words. The record is that of the commonest fault at the site.
using MisuseWords = std::function<void(Finding&, const ledger::MisuseRecord&)>;

std::vector<Finding> find_misuse(const Audit& audit, ledger::Misuse kind,
                                 const MisuseWords& add_words);

}  // namespace clleak
