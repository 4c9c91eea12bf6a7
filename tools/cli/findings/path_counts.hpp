#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/cli/findings/audit.hpp"

namespace clleak {

// Adds up what came along each call path, over any number of processes.
class PathCounts {
 public:
  explicit PathCounts(const Audit& audit) : audit_(&audit) {}

  // Each kernel gets a path of its own, until the finding is tidied: a rule may name it.
  void add(std::size_t process, ledger::Index stack, ledger::Amount amount,
           ledger::Index kernel_name = 0);
  void add(std::size_t process, ledger::Index stack, std::uint64_t count) {
    add(process, stack, {count, 0});
  }
  // For a path that was added with no kernel, since its count is not known for each.
  void add_kernel(std::size_t process, ledger::Index stack, ledger::Index kernel_name,
                  std::uint64_t count);
  void add_name(std::size_t process, ledger::Index name);

  // The commonest first.
  [[nodiscard]] std::vector<Related> as_related(const std::string& role) const;
  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> kernels() const;

  // Adds the paths that are known to the finding's related stacks.
  void add_to(Finding& finding, const std::string& role) const;

  // Sets the finding's stack, related stacks, calls, kernels, names and processes. It needs a path.
  void describe(Finding& finding, const std::string& role) const;

 private:
  const Audit* audit_;
  std::map<std::string, Related> paths_;
  std::set<std::string> calls_;
  std::set<std::string> names_;
  std::map<std::string, std::uint64_t> kernels_;
  std::set<std::size_t> processes_;
};

}  // namespace clleak
