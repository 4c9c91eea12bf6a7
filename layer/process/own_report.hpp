// What a process does about its report when it has no launcher to make that. On Linux it runs
// `clleak report` itself. On Windows its libraries may still release objects after the layer's last
// chance to act, so it leaves its ledger for the user.
//
// A signal handler may call exit() inside malloc, so all that needs memory is done beforehand.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// Call it for each ledger. `ledger` is null if there is none, and then `error` says why.
void prepare_own_report(const std::vector<std::string>& options, const LedgerWriter* ledger,
                        int error);

bool can_make_own_report();

// The report's exit status, or nothing if it was not made. Call it only when the process is about
// to end.
std::optional<int> make_own_report(const LedgerWriter* ledger);

}  // namespace clleak::layer
