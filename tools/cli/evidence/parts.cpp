#include "tools/cli/evidence/parts.hpp"

#include <utility>

namespace clleak {

Related path_of(const Audit& audit, Role role, std::size_t process, ledger::Index stack,
                ledger::Amount amount, ledger::Index kernel_name) {
  const Snapshot& snapshot = audit.snapshots[process];
  Related path{role, amount.count, snapshot.stacks[stack].call, audit.stack(process, stack),
               amount.bytes};
  if (const std::string& kernel = snapshot.names.at(kernel_name); !kernel.empty())
    path.kernels = {kernel};
  return path;
}

Part part_of(const Audit& audit, std::size_t process, ledger::Index stack, ObjectType object,
             ledger::Amount amount, ledger::Index kernel_name) {
  Part part;
  part.object = object;
  part.count = amount.count;
  part.bytes = amount.bytes;
  const Related& path =
      part.related.emplace_back(path_of(audit, Role::path, process, stack, amount, kernel_name));
  if (!path.call.empty()) part.calls = {path.call};
  part.kernels = path.kernels;
  part.processes = {process};
  return part;
}

void add_related(Part& part, Related path) {
  if (!path.stack.empty()) part.related.push_back(std::move(path));
}

}  // namespace clleak
