// Builds findings from the stacks in ledgers.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tools/cli/evidence/audit.hpp"
#include "tools/cli/model/finding.hpp"

namespace clleak {

// Each kernel gets a path of its own, since a rule may name it.
Related path_of(const Audit& audit, Role role, std::size_t process, ledger::Index stack,
                ledger::Amount amount, ledger::Index kernel_name = 0);

// What came from one stack of one process.
Part part_of(const Audit& audit, std::size_t process, ledger::Index stack, ledger::Amount amount,
             ledger::Index kernel_name = 0);

// Does nothing if the stack is unknown.
void add_related(Part& part, Related path);

// The site is that of the first part's first path. It needs a part.
Finding finding_of(const Audit& audit, Kind kind, Severity severity, ObjectType object,
                   std::vector<Part> parts);

using PartsBySite = std::map<std::pair<std::string, ObjectType>, std::vector<Part>>;

// One finding for each site and type.
std::vector<Finding> findings_of(const Audit& audit, Kind kind, Severity severity,
                                 PartsBySite by_site);

}  // namespace clleak
