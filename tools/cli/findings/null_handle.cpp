// null-handle: a null handle passed where the call needs an object.
#include <fmt/format.h>

#include "tools/cli/evidence/bad_calls.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::null_handle {

std::vector<Part> find(const Audit& audit) { return bad_calls(audit, ledger::Misuse::null_handle); }

Explanation explain(const Finding& finding) {
  return {fmt::format("{} got NULL for {} ({})", listed(finding.calls),
                      one_handle_of(finding.object), counted(finding.count, "time")),
          details_of_bad_call(finding),
          "Skip the call if the handle is NULL, and check whether its creation failed."};
}

const Traits traits = {
    // A NULL is best caught in the function that makes the call, whoever passed it.
    .fold = [](const Finding& note, const Explanation&) {
      return Fold{function_key(note.stack[path_start(note.stack)]), explain_sum};
    }};

}  // namespace clleak::kinds::null_handle
