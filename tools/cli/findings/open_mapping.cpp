// open-mapping: mapped and never unmapped.
#include <fmt/format.h>

#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::open_mapping {
namespace {

// Before a normal exit the unmap may yet come, unless the object is gone or the maps pile up at
// one address.
ledger::Amount at_fault(const Audit& audit, const Creator& creator) {
  constexpr std::uint64_t a_pile = 16;
  const ledger::StackRecord& stack = *creator.counts;
  const bool exited = audit.snapshots[creator.process].process.ended == Ending::exit;
  const bool piled_up = stack.most_stacked >= a_pile && stack.open_mappings.count >= a_pile;
  return exited || piled_up ? stack.open_mappings : stack.abandoned_mappings;
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  return parts_from_stacks(audit, [&](const Creator& creator) -> std::optional<Part> {
    const ledger::StackRecord& stack = *creator.counts;
    const ledger::Amount mappings = at_fault(audit, creator);
    if (mappings.count == 0) return {};
    Part part = part_of(audit, creator.process, creator.stack, stack.mapped_type, mappings);
    part.figures[Figure::abandoned] = stack.abandoned_mappings.count;
    add_related(part, path_of(audit, Role::released, creator.process, stack.abandoned_by,
                              {stack.abandoned_mappings.count, 0}));
    return part;
  });
}

Explanation explain(const Finding& finding) {
  std::vector<Detail> details;
  if (finding.figure(Figure::abandoned) > 0) {
    details.push_back(
        {Label::effect,
         "The object was released while it was mapped, so the driver may never free its memory."});
  }
  return {
      fmt::format("{} of {} memory never unmapped", amount(finding.count, "mapping", finding.bytes),
                  finding.object == ObjectType::svm ? "SVM" : finding.object.name()),
      details,
      is_pointer(finding.object)
          ? "Call clEnqueueSVMUnmap once the host has finished with it."
          : "Call clEnqueueUnmapMemObject once for each map, before releasing the object."};
}

const Traits traits = {
    .is_free = [](const ledger::StackRecord& stack) { return stack.open_mappings.count == 0; },
    .spares_death_tests = true};

}  // namespace clleak::kinds::open_mapping
