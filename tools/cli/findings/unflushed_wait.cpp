// unflushed-wait: a wait depended on an event of another queue, which the program had not flushed.
#include "tools/cli/evidence/misuse_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::unflushed_wait {
namespace {

Part part_of_wait(const Audit& audit, std::size_t process,
                  const ledger::UnflushedWaitRecord& wait) {
  const ledger::Amount events{wait.times, 0};
  Part part = part_of(audit, process, wait.stack, events, wait.kernel_name);
  add_related(part, path_of(audit, Role::waited, process, wait.waited, events));
  add_related(part, path_of(audit, Role::enqueued, process, wait.enqueued, events));
  return part;
}

}  // namespace

std::vector<Finding> find(const Audit& audit) {
  return find_faults(audit, Kind::unflushed_wait, Severity::warning, &Snapshot::unflushed_waits,
                     part_of_wait);
}

Explanation explain(const Finding& finding) {
  Explanation words{
      "the program waited for a command that needs an event of another queue, which it had not "
      "flushed",
      {{"why",
        "a wait flushes only its own queue; on a driver that starts nothing before a flush, "
        "it never returns"}},
      "Call clFlush on the event's queue after its command is enqueued, and before the wait."};
  if (finding.count > 1) words.details.push_back({"times", with_commas(finding.count)});
  return words;
}

}  // namespace clleak::kinds::unflushed_wait
