// The faults that clleak can prove. Each is injected in the middle of a mix, and is otherwise as
// correct as that.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "mix.hpp"

namespace generator {

struct Fault {
  enum Need : unsigned {
    svm = 1,
    real_driver = 2,
    fake_driver = 4,  // a real one may crash
    eager_driver = 8,
    no_other_thread = 16,  // which could be given the address of a dead handle
    no_user_events = 32,   // of other threads: while one is pending, host memory may change legally
  };

  std::string_view name;                   // also the mark on its line
  std::vector<std::string_view> findings;  // the kind and object of each, in the report's order
  void (*inject)(Mix& mix);
  unsigned needs = 0;

  [[nodiscard]] bool has_need(Need need) const { return (needs & need) != 0; }
  [[nodiscard]] bool works_on(const Device& device) const;
};

std::span<const Fault> all_faults();

}  // namespace generator
