// The DWARF and the symbol table that MinGW writes, read by libbacktrace.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/cli/symbols/source_frame.hpp"

struct backtrace_state;

namespace clleak {

class DwarfLines {
 public:
  explicit DwarfLines(std::string path);
  DwarfLines(const DwarfLines&) = delete;
  DwarfLines& operator=(const DwarfLines&) = delete;

  // Innermost first, one for each inlined call, and at least one.
  std::vector<SourceFrame> frames_at(std::uint64_t offset);

 private:
  std::string path_;  // the library keeps a pointer to it
  std::uint64_t preferred_base_;
  backtrace_state* state_;  // the library has no way to free it
};

}  // namespace clleak
