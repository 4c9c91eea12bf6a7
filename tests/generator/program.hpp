#pragma once

#include <cstddef>
#include <string>

#include "faults.hpp"

namespace generator {

struct Choices {
  // Empty for none. With "any", the seeds take the faults in turn, of those that the driver allows.
  std::string fault;
  bool always_threads = false;
};

// What clleak must say of the program.
struct Answer {
  std::size_t peak = 0;
  const Fault* fault = nullptr;
};

// Runs the program of that seed. The process must not have used OpenCL before.
Answer run_program(unsigned seed, const Choices& choices);

}  // namespace generator
