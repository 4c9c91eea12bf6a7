// Some drivers, such as Rusticl, keep a kernel's arguments for as long as the kernel lives.
#pragma once

#include <set>
#include <vector>

#include "tools/cli/model/finding.hpp"
#include "tools/cli/read/snapshot.hpp"

namespace clleak {

// One memory object that the program has released and the driver has not destroyed.
struct KeptArgument {
  ledger::Index created = 0;  // stack
  ObjectTotal object;
  std::set<ledger::Index> argument_sets;  // of the kernels that have it
};

// It is known only for a process that has exited.
std::vector<KeptArgument> arguments_kept_by_kernels(const Snapshot& snapshot);

// Adds those of `arguments` that one of these kernels has.
void add_kept_arguments(const std::vector<KeptArgument>& arguments,
                        const std::set<ledger::Index>& argument_sets, std::size_t process,
                        std::vector<KeptAlive>& kept);

}  // namespace clleak
