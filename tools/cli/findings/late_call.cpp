// late-call: OpenCL called from a static destructor or an exit handler.
#include <fmt/format.h>

#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::late_call {

std::vector<Finding> find(const Audit& whole) {
  const Audit audit = whole.past_wrappers([&](std::size_t process, ledger::Index stack) {
    return faulty_if(whole.snapshots[process].stacks[stack].counts.late_calls > 0);
  });
  const auto type_of = [](const Creator& creator) -> std::optional<ObjectType> {
    const ledger::StackRecord& stack = *creator.counts;
    if (stack.late_calls == 0) return {};
    return stack.late_type != ObjectType::link ? stack.late_type : stack.type;
  };
  const auto part_for = [&](const Creator& creator) {
    return part_of(audit, creator, {creator.counts->late_calls, 0});
  };
  return findings_at(audit, sites_by_type(audit, type_of), Kind::late_call, Severity::note,
                     part_for);
}

Explanation explain(const Finding& finding) {
  const Stack& stack = finding.whole_stack();
  return {fmt::format("{} called {} while the process was exiting ({})",
                      stack.empty() ? "the program" : stack.front().module, listed(finding.calls),
                      counted(finding.count, "time")),
          {{"why", "by then some drivers have shut down, and they crash"}},
          "Release it before main returns, not in a static destructor or an exit handler."};
}

}  // namespace clleak::kinds::late_call
