// A PDB file, read by the system's DbgHelp. It asks no symbol server.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/cli/symbols/source_frame.hpp"

namespace clleak {

class PdbLines {
 public:
  // `file` is the image, or the PDB file itself if that is gone. It looks for the PDB file where
  // the linker left it, beside the image, and in `folder`.
  PdbLines(const std::string& file, const std::string& folder);
  PdbLines(const PdbLines&) = delete;
  PdbLines& operator=(const PdbLines&) = delete;
  ~PdbLines();

  // Innermost first, one for each inlined call. Empty if no PDB file was found.
  std::vector<SourceFrame> frames_at(std::uint64_t offset);

 private:
  bool is_found_ = false;
};

// For a symbol of Microsoft's compiler, as readable_name is for others.
std::string undecorated_name(const std::string& symbol);

}  // namespace clleak
