// What the program's own tests mean for a finding.
#pragma once

#include <cstdint>

#include "tools/cli/evidence/audit.hpp"

namespace clleak {

// Adds the test that made the object with that serial, if the program has told of one.
void add_test_of(const Snapshot& snapshot, std::uint64_t serial, std::vector<std::string>& tests);

// Whether GoogleTest started the process so that it would die. How it ends is then no fault.
bool is_death_test(const Audit& audit, std::size_t process);

}  // namespace clleak
