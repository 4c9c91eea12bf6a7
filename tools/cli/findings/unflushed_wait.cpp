// unflushed-wait: a wait depended on an event of another queue, which the program had not flushed.
#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::unflushed_wait {

std::vector<Part> find(const Audit& audit) {
  return parts_from(audit, &Snapshot::unflushed_waits, [&](std::size_t process, const auto& wait) {
    const ledger::Amount events{wait.times, 0};
    Part part = part_of(audit, process, wait.stack, ObjectType::event, events, wait.kernel_name);
    add_related(part, path_of(audit, Role::waited, process, wait.waited, events));
    add_related(part, path_of(audit, Role::enqueued, process, wait.enqueued, events));
    return part;
  });
}

Explanation explain(const Finding& finding) {
  Explanation words{
      "the program waited for a command that needs an event of another queue, which it had not "
      "flushed",
      {{Label::effect,
        "A wait flushes only its own queue. On a driver that starts nothing before a flush, "
        "this wait never returns."}},
      "Call clFlush on the event's queue after its command is enqueued, and before the wait."};
  if (finding.count > 1)
    words.details.push_back(
        {Label::work, counted(finding.count, "event") + " waited for in this way"});
  return words;
}

const Traits traits = {.enqueued = {Label::cause, "it needs the unflushed"}};

}  // namespace clleak::kinds::unflushed_wait
