#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clleak {

// The names that a JIT compiler gives its code in /tmp/perf-PID.map, for Linux's perf.
class PerfMap {
 public:
  // It is empty if the process wrote no such file.
  static PerfMap of_process(int pid);

  // Each line has a start and a size in hexadecimal, and then a name. Other lines are passed over.
  explicit PerfMap(std::string_view text);

  // Empty if the map does not cover the address.
  [[nodiscard]] std::string name_at(std::uint64_t address) const;

 private:
  struct Code {
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::string name;
  };

  std::vector<Code> code_;
};

}  // namespace clleak
