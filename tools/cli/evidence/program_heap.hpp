// How the program's own share of a sampled heap grew.
#pragma once

#include "tools/cli/evidence/audit.hpp"
#include "tools/cli/evidence/heap_rises.hpp"

namespace clleak {

struct ProgramsGrowth {
  HeapGrowth allocated;  // again and again
  // Memory that was allocated once and is filling up, and the JVM's heap with its garbage.
  HeapGrowth filling;
};

ProgramsGrowth programs_growth(const Audit& audit, std::size_t process);

bool is_heap_of_jvm(const Snapshot& snapshot, const HeapSiteSnapshot& site);
// A free-threaded Python maps a gigabyte at once, and allocates all its objects from that.
bool is_heap_of_python(const Snapshot& snapshot, const HeapSiteSnapshot& site);

}  // namespace clleak
