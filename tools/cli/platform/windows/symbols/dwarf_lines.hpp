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
  struct Function {
    std::string symbol;
    std::uint32_t start;
    std::uint32_t end;
  };

  // Each has a symbol for its function, or a bare name if that is local to its file.
  [[nodiscard]] std::vector<SourceFrame> raw_frames_at(std::uint64_t offset) const;
  [[nodiscard]] std::string symbol_at(std::uint64_t offset) const;
  // That of a copy of the frame's function that was not inlined, or an empty string.
  std::string symbol_of_other_copy(const SourceFrame& frame);

  std::string path_;                 // the library keeps a pointer to it
  std::vector<Function> functions_;  // listed when they are first needed
  std::uint64_t preferred_base_;
  backtrace_state* state_;  // the library has no way to free it
};

}  // namespace clleak
