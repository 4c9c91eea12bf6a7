// backlog: unfinished commands grew with no sign of a bound. docs/findings.md gives the rule.
#pragma once

#include "clleak/shared/ledger_layout.hpp"

namespace clleak {

bool is_backlog(const ledger::QueueRecord& queue);

}  // namespace clleak
