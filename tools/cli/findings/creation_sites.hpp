// Findings that come from each stack's counts, so about objects that may be long gone.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tools/cli/findings/audit.hpp"

namespace clleak {

struct Creator {
  std::size_t process = 0;
  ledger::Index stack = 0;
  const ledger::StackRecord* counts = nullptr;
  ledger::ObjectType type{};
};

// The stacks that make one type of object at one call site.
using CreationSite = std::vector<Creator>;

// Only the stacks that `select` takes cost a symbol lookup.
std::vector<CreationSite> creation_sites(const Audit& audit,
                                         const std::function<bool(const Creator&)>& select);

// As creation_sites, for stacks that do something else. `type_of` gives nothing for a stack to
// leave out.
std::vector<CreationSite> sites_by_type(
    const Audit& audit,
    const std::function<std::optional<ledger::ObjectType>(const Creator&)>& type_of);

// A finding that says what, how much and where. The caller gives it its kind and its words.
Finding describe_site(const Audit& audit, const CreationSite& site,
                      const std::function<ledger::Amount(const ledger::StackRecord&)>& amount_of);

}  // namespace clleak
