// Builds the parts of findings from the stacks in ledgers.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "tools/cli/evidence/audit.hpp"
#include "tools/cli/model/finding.hpp"

namespace clleak {

// Each kernel gets a path of its own, since a rule may name it.
Related path_of(const Audit& audit, Role role, std::size_t process, ledger::Index stack,
                ledger::Amount amount, ledger::Index kernel_name = 0);

// What came from one stack of one process.
Part part_of(const Audit& audit, std::size_t process, ledger::Index stack, ObjectType object,
             ledger::Amount amount, ledger::Index kernel_name = 0);

// Does nothing if the stack is unknown.
void add_related(Part& part, Related path);

// The parts that `part_for` makes of one table of each process. It may give nothing for a record.
template <class Record, class PartFor>
std::vector<Part> parts_from(const Audit& audit, std::vector<Record> Snapshot::*table,
                             PartFor part_for) {
  std::vector<Part> parts;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const Record& record : audit.snapshots[process].*table) {
      if (std::optional<Part> part = part_for(process, record)) parts.push_back(std::move(*part));
    }
  }
  return parts;
}

}  // namespace clleak
