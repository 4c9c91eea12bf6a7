#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "layer/commands/log/command_counts.hpp"

namespace clleak::layer {

// Old commands of one queue, as totals for each origin. A program that never waits has no end of
// commands, and the layer's memory must not follow them. The totals are exact, but the outline no
// longer knows which number had which origin. The caller provides the lock.
class Outline {
 public:
  struct Share {
    Origin origin;
    Work work{};
    std::uint64_t rounds = 0;          // see ledger::EnqueueSiteRecord
    std::uint64_t unshared_bytes = 0;  // of `work`: no other queue holds them
  };

  [[nodiscard]] const Work& total() const { return total_; }

  // The bytes that `take_all_but` would take.
  [[nodiscard]] std::uint64_t bytes_of_all_but(std::uint64_t kept) const;

  void add(const Share& share);
  // Command `number` waits for one on another queue.
  void add_dependency(std::uint64_t number, CommandId other);

  // Takes out all but `kept` commands, from each origin in proportion.
  std::vector<Share> take_all_but(std::uint64_t kept);
  // Takes out what the commands before `position` wait for.
  void take_dependencies_before(std::uint64_t position, Prerequisites& also);

 private:
  Work total_{};
  // By origin, with the site as its stack and kernel name.
  std::map<std::tuple<ledger::Index, ledger::Index, ThreadLeads::Lead*, Stake>, Share> shares_;
  std::multimap<std::uint64_t, CommandId> dependencies_;
};

}  // namespace clleak::layer
