#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "layer/queues/ticket.hpp"

namespace clleak::layer {

// The commands of one queue that the program has not seen finish, whatever the device has done.
// A program that never waits has no end of them, so the older ones are kept only in outline.
class Lead {
 public:
  explicit Lead(std::uint64_t first) : seen_before_(first) {}

  [[nodiscard]] std::uint64_t seen_before() const { return seen_before_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // Command `number` waits for one on another queue.
  void add_dependency(std::uint64_t number, Ticket other);
  // The program has released memory that command `number` was the last to use.
  void add_bytes(std::uint64_t number, std::uint64_t bytes);

  // Adds to `also` the commands on other queues that the program has thereby seen finish.
  void see_before(std::uint64_t position, std::vector<Ticket>& also);

 private:
  std::uint64_t seen_before_;
  std::uint64_t bytes_ = 0;
  std::map<std::uint64_t, std::uint64_t> bytes_by_number_;
  std::multimap<std::uint64_t, Ticket> dependencies_;
};

}  // namespace clleak::layer
