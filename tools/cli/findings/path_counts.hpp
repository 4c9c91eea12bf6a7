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

  void add(std::size_t process, ledger::Index stack, ledger::Amount amount);
  void add(std::size_t process, ledger::Index stack, std::uint64_t count) {
    add(process, stack, {count, 0});
  }
  void add_kernel(std::size_t process, ledger::Index kernel_name, std::uint64_t count = 0);

  // The commonest first.
  [[nodiscard]] std::vector<Related> as_related(const std::string& role) const;
  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> kernels() const;

  // Adds the paths that are known to the finding's related stacks.
  void add_to(Finding& finding, const std::string& role) const;

  // Sets the finding's stack, related stacks, calls, kernels and processes. It needs a path.
  void describe(Finding& finding, const std::string& role) const;

 private:
  const Audit* audit_;
  std::map<std::string, Related> paths_;
  std::set<std::string> calls_;
  std::map<std::string, std::uint64_t> kernels_;
  std::set<std::size_t> processes_;
};

}  // namespace clleak
