// open-mapping: mapped and never unmapped.
#include <fmt/format.h>

#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::open_mapping {
namespace {

// Before a normal exit the unmap may yet come, unless the object is gone or the maps pile up.
ledger::Amount at_fault(const Audit& audit, const Creator& creator) {
  constexpr std::uint64_t a_pile = 16;
  const ledger::StackRecord& stack = *creator.counts;
  const bool exited = audit.snapshots[creator.process].process.ended == Ending::exit;
  const bool piled_up = stack.most_stacked >= a_pile && stack.open_mappings.count >= a_pile;
  return exited || piled_up ? stack.open_mappings : stack.abandoned_mappings;
}

}  // namespace

std::vector<Finding> find(const Audit& whole) {
  const Audit audit = whole.past_wrappers([&](std::size_t process, ledger::Index stack) {
    const Creator creator{process, stack, &whole.snapshots[process].stacks[stack].counts};
    if (at_fault(whole, creator).count > 0) return Standing::faulty;
    return creator.counts->open_mappings.count == 0 ? Standing::free : Standing::unknown;
  });
  const auto type_of = [&](const Creator& creator) -> std::optional<ObjectType> {
    if (at_fault(audit, creator).count == 0) return {};
    return creator.counts->mapped_type;
  };
  const auto part_for = [&](const Creator& creator) {
    Part part = part_of(audit, creator, at_fault(audit, creator));
    part.figures[Figure::abandoned] = creator.counts->abandoned_mappings.count;
    add_related(part, path_of(audit, Role::released, creator.process, creator.counts->abandoned_by,
                              {creator.counts->abandoned_mappings.count, 0}));
    return part;
  };
  return findings_at(audit, sites_by_type(audit, type_of), Kind::open_mapping, Severity::error,
                     part_for);
}

Explanation explain(const Finding& finding) {
  std::vector<Detail> details;
  if (finding.figure(Figure::abandoned) > 0) {
    details.push_back({"why",
                       "the program let go of the object with the mapping open, so a driver may "
                       "keep its memory"});
  }
  return {
      fmt::format("{} of {} memory never unmapped", amount(finding.count, "mapping", finding.bytes),
                  finding.object == ObjectType::svm ? "SVM" : finding.object.name()),
      details,
      is_pointer(finding.object)
          ? "Call clEnqueueSVMUnmap once the host has finished with it."
          : "Call clEnqueueUnmapMemObject once for each map, before releasing the object."};
}

}  // namespace clleak::kinds::open_mapping
