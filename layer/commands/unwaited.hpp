#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "layer/commands/command.hpp"

namespace clleak::layer {

// The commands of one queue that the program has not waited for, whether or not they have finished.
// A program that never waits has no end of them, so the older ones are kept only in outline.
class Unwaited {
 public:
  explicit Unwaited(std::uint64_t first) : first_(first) {}

  // The number of the oldest.
  [[nodiscard]] std::uint64_t first() const { return first_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // Command `number` waits for one on another queue.
  void add_dependency(std::uint64_t number, CommandId other);
  // The program has released memory that command `number` was the last to use.
  void add_bytes(std::uint64_t number, std::uint64_t bytes);

  // The program has waited for the commands before `position`. Adds to `also` those on other queues
  // that it has thereby waited for.
  void wait_before(std::uint64_t position, std::vector<CommandId>& also);

 private:
  std::uint64_t first_;
  std::uint64_t bytes_ = 0;
  std::map<std::uint64_t, std::uint64_t> bytes_by_number_;
  std::multimap<std::uint64_t, CommandId> dependencies_;
};

}  // namespace clleak::layer
