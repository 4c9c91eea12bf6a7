// Evidence from the counts that the layer keeps for each stack. The objects may be long gone.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

struct Creator {
  std::size_t process = 0;
  ledger::Index stack = 0;
  const ledger::StackRecord* counts = nullptr;
  ledger::ObjectType type{};
};

// The stacks that make one type of object at one call site.
using CreationSite = std::vector<Creator>;

// As Audit::past_wrappers, for a finding about what stacks have created. One that has created
// nothing is no evidence: an enqueue that asks for no event does not show who should release one.
Audit past_wrappers_of_creators(const Audit& audit,
                                const std::function<Standing(const Creator&)>& judge);

// For a finding that has a threshold. `audit` shows wrappers that `site` was grouped without. Each
// caller of those that `take` accepts is removed from the site. The others stay, and may reach the
// threshold together.
void take_callers(const Audit& audit, CreationSite& site,
                  const std::function<bool(const Creator&)>& select,
                  const std::function<bool(const CreationSite&)>& take);

// Only the stacks that `select` takes cost a symbol lookup.
std::vector<CreationSite> creation_sites(const Audit& audit,
                                         const std::function<bool(const Creator&)>& select);

// The parts that `part_for` makes of the stacks of each process. It may give nothing for a stack.
std::vector<Part> parts_from_stacks(
    const Audit& audit, const std::function<std::optional<Part>(const Creator&)>& part_for);

// If the stack enqueues, the part also names the kernels that it launched.
Part part_of(const Audit& audit, const Creator& creator, ledger::Amount amount);

// What one process has alive now, by site. These are no faults: only their totals have a meaning.
std::vector<Finding> live_by_site(const Audit& whole, std::size_t process);

}  // namespace clleak
