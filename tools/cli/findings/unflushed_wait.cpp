// unflushed-wait: a wait depended on an event of another queue, which the program had not flushed.
#include "tools/cli/evidence/misuse_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::unflushed_wait {

std::vector<Finding> find(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::unflushed_wait, Kind::unflushed_wait,
                     Severity::warning);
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
