// late-call: OpenCL called from a static destructor or an exit handler.
#include <fmt/core.h>

#include "tools/cli/findings/creation_sites.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {

std::vector<Finding> find_late_calls(const Audit& audit) {
  const auto type_of = [](const Creator& creator) -> std::optional<ledger::ObjectType> {
    const ledger::StackRecord& stack = *creator.counts;
    if (stack.late_calls == 0) return {};
    return stack.late_type != ledger::ObjectType::link ? stack.late_type : stack.type;
  };
  std::vector<Finding> findings;
  for (const CreationSite& site : sites_by_type(audit, type_of)) {
    Finding finding = describe_site(audit, site, [](const ledger::StackRecord& stack) {
      return ledger::Amount{stack.late_calls, 0};
    });
    finding.kind = "late-call";
    finding.severity = Severity::note;
    finding.summary =
        fmt::format("{} called {} while the process was exiting ({})",
                    finding.stack.empty() ? "the program" : finding.stack.front().module,
                    listed(finding.calls), counted(finding.count, "time"));
    finding.details.push_back({"why", "by then some drivers have shut down, and they crash"});
    finding.advice =
        "Release it before main returns, not in a static destructor or an exit handler.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clleak
