// late-call: OpenCL called from a static destructor or an exit handler.
#include <fmt/format.h>

#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::late_call {
namespace {

std::vector<Part> find(const Audit& audit) {
  return parts_from_stacks(audit, [&](const Creator& creator) -> std::optional<Part> {
    const ledger::StackRecord& stack = *creator.counts;
    if (stack.late_calls == 0) return {};
    Part part = part_of(audit, creator, {stack.late_calls, 0});
    if (stack.late_type != ObjectType::link) part.object = stack.late_type;
    return part;
  });
}

Explanation explain(const Finding& finding) {
  const Stack& stack = finding.whole_stack();
  return {fmt::format("{} called {} while the process was exiting ({})",
                      stack.empty() ? "the program" : stack.front().module, listed(finding.calls),
                      counted(finding.count, "time")),
          {{"why", "by then some drivers have shut down, and they crash"}},
          "Release it before main returns, not in a static destructor or an exit handler."};
}

Fold fold(const Finding& finding, const Explanation& /*words*/) {
  return {finding.stack[site_index(finding.stack)].module, explain_sum};
}

}  // namespace

const Definition definition = {
    .find = find,
    .explain = explain,
    .why_it_matters = "The driver may have shut down by then.",
    .how_to_fix = "Release the object before main returns, instead of in a static destructor.",
    .fold = fold,
};

}  // namespace clleak::kinds::late_call
