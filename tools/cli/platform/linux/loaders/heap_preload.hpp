// How the interposer of --heap gets into the program.
#pragma once

#include <string>
#include <vector>

namespace clleak {

struct HeapPreload {
  std::string interposer;  // empty if nothing is to be preloaded
  std::string warning;     // why the program's own heap cannot be sampled, if that is known

  void apply_to(std::vector<std::string>& environment) const;
};

// `program` is its file, or empty if that is unknown. Throws if the interposer is unusable.
HeapPreload plan_heap_preload(const std::string& program, const std::string& interposer);

}  // namespace clleak
