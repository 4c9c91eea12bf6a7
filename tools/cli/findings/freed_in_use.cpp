// freed-in-use: SVM or USM freed while a command that names it has not been waited for.
#include <fmt/format.h>

#include "tools/cli/evidence/deaths.hpp"
#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/evidence/test_runners.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::freed_in_use {

std::vector<Part> find(const Audit& audit) {
  return parts_from(audit, &Snapshot::frees_in_use, [&](std::size_t process, const auto& free) {
    Part part = part_of(audit, process, free.stack, free.type, free.objects, free.kernel_name);
    part.expected = free.type;
    part.route = Route::parameter;
    part.figures = {{Figure::calls, free.times}, {Figure::index, 0}};
    if (free.blocked != 0) part.figures[Figure::blocked] = 1;
    if (explains_death(audit, process, free.may_kill_until))
      part.figures[Figure::explains_death] = 1;
    if (free.name != 0) part.names = {audit.snapshots[process].names.at(free.name)};
    add_test_of(audit.snapshots[process], free.serial, part.tests);
    if (free.proof == ledger::Proof::none) {
      part.severity = Severity::warning;
    } else {
      part.figures[Figure::waits_for_user_event] = free.proof == ledger::Proof::user_event ? 1 : 0;
    }
    const ledger::Amount objects{free.objects.count, 0};
    add_related(part, path_of(audit, Role::created, process, free.created, objects));
    add_related(part, path_of(audit, Role::enqueued, process, free.enqueued, objects));
    return part;
  });
}

Explanation explain(const Finding& finding) {
  std::vector<Detail> details = details_of_bad_call(finding);
  if (finding.has(Figure::waits_for_user_event)) {
    details.push_back(
        {Label::cause,
         finding.figure(Figure::waits_for_user_event) != 0
             ? "The command cannot have run: it waits for a user event that is not set."
             : "The driver said that the command had not finished."});
  }
  const bool is_proven = finding.severity == Severity::error;
  if (!is_proven) {
    details.push_back(
        {Label::caveat,
         "The command may have finished in time here, but on a slower device it might not."});
  }
  return {
      amount_of(finding) + (is_proven ? " freed while still in use"
                                      : " freed with no wait for a command that uses the memory"),
      details,
      fmt::format(
          "Wait for the command first, or use {}: this call frees at once.",
          finding.object == ObjectType::svm ? "clEnqueueSVMFree" : "clMemBlockingFreeINTEL")};
}

const Traits traits = {.enqueued = {Label::cause, "the memory is needed by"}};

}  // namespace clleak::kinds::freed_in_use
