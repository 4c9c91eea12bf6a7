// The lines that last used a stack's memory, other than the one that made it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "tools/cli/evidence/audit.hpp"

namespace clleak {

// For the memory that one process had alive on one occasion. For a peak, the last use is that of
// the object's whole life, and may come after the peak. For a failure, it is the last use before
// it.
class LastUsers {
 public:
  static LastUsers at_end(const Audit& audit, std::size_t process);
  static LastUsers at_peak(const Audit& audit, std::size_t process);
  static LastUsers at_peak_of_each_stack(const Audit& audit, std::size_t process);
  static LastUsers at_failure(const Audit& audit, std::size_t process, std::uint32_t moment);

  // Empty if they add up to more than `bytes`, and so are about other objects than the caller's.
  [[nodiscard]] std::vector<LastUse> of(ledger::Index created, std::uint64_t bytes) const;

 private:
  LastUsers(const Audit& audit, std::size_t process) : audit_(audit), process_(process) {}

  template <class StampOf>
  void add_counted(ledger::LastUseRecord::Occasion occasion, StampOf stamp_of);
  template <class Select>
  void add_objects(Select select);

  const Audit& audit_;
  std::size_t process_;
  std::map<ledger::Index, std::map<ledger::Index, ledger::Amount>> uses_;  // by creator, by user
};

}  // namespace clleak
