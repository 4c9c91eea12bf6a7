// late-call: OpenCL called from a static destructor or an exit handler.
#include <fmt/format.h>

#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::late_call {

std::vector<Part> find(const Audit& audit) {
  return parts_from_stacks(audit, [&](const Creator& creator) -> std::optional<Part> {
    const ledger::StackRecord& stack = *creator.counts;
    // A free of host memory may have a stack too.
    if (stack.late_calls == 0 ||
        !audit.snapshots[creator.process].stacks[creator.stack].call.starts_with("cl"))
      return {};
    Part part = part_of(audit, creator, {stack.late_calls, 0});
    if (stack.late_type != ObjectType::link) part.object = stack.late_type;
    return part;
  });
}

Explanation explain(const Finding& finding) {
  const Stack& stack = finding.whole_stack();
  return {
      fmt::format("{} called {} while the process was exiting ({})",
                  stack.empty() ? "the program" : stack.front().module, listed(finding.calls),
                  counted(finding.count, "time")),
      {{Label::effect, "Some drivers have already shut down by then, and crash in such a call."}},
      "Release it before main returns, not in a static destructor or an exit handler."};
}

const Traits traits = {.fold = [](const Finding& note, const Explanation&) {
  return Fold{note.stack[site_index(note.stack)].module, explain_sum};
}};

}  // namespace clleak::kinds::late_call
