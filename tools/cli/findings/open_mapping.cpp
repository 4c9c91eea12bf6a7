// open-mapping: mapped and never unmapped.
#include <fmt/core.h>

#include "tools/cli/findings/creation_sites.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {

std::vector<Finding> find_open_mappings(const Audit& audit) {
  std::map<const ledger::StackRecord*, ledger::Amount> at_fault;
  const auto type_of = [&](const Creator& creator) -> std::optional<ledger::ObjectType> {
    // Before a normal exit the unmap may yet come, unless the object is gone or the maps pile up.
    constexpr std::uint64_t a_pile = 16;
    const ledger::StackRecord& stack = *creator.counts;
    const bool exited = audit.snapshots[creator.process].process.ended == Ending::exit;
    const bool piled_up = stack.most_stacked >= a_pile && stack.open_mappings.count >= a_pile;
    const ledger::Amount open = exited || piled_up ? stack.open_mappings : stack.abandoned_mappings;
    if (open.count == 0) return {};
    at_fault[&stack] = open;
    return stack.mapped_type;
  };

  std::vector<Finding> findings;
  for (const CreationSite& site : sites_by_type(audit, type_of)) {
    Finding finding = describe_site(
        audit, site, [&](const ledger::StackRecord& stack) { return at_fault.at(&stack); });
    finding.kind = "open-mapping";
    finding.summary = fmt::format("{} of {} memory never unmapped",
                                  amount(finding.count, "mapping", finding.bytes),
                                  finding.object == "svm" ? "SVM" : finding.object);
    std::uint64_t& abandoned = finding.figures["abandoned"];
    for (const Creator& creator : site) abandoned += creator.counts->abandoned_mappings.count;
    if (abandoned > 0)
      finding.details.push_back({"why",
                                 "the program let go of the object with the mapping open, so a "
                                 "driver may keep its memory"});
    finding.advice =
        ledger::is_allocation(site.front().type)
            ? "Call clEnqueueSVMUnmap once the host has finished with it."
            : "Call clEnqueueUnmapMemObject once for each map, before releasing the object.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clleak
