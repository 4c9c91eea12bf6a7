#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tools/cli/read/snapshot.hpp"
#include "tools/cli/symbols/source_frame.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace clleak {

class DwarfIndex;

inline bool is_c_library(const std::string& file_name) {
  return file_name.starts_with("libc.so") || file_name.starts_with("ld-linux");
}

// The symbols of one executable or library, with its separate debug file if it has one. A file that
// is gone, or has been rebuilt since the run, has none.
class ModuleSymbols {
 public:
  explicit ModuleSymbols(const Module& module);
  ModuleSymbols(const ModuleSymbols&) = delete;
  ModuleSymbols& operator=(const ModuleSymbols&) = delete;
  ~ModuleSymbols();

  [[nodiscard]] bool is_loader_or_layer() const { return is_loader_or_layer_; }

  // Innermost first, one for each inlined call, and at least one.
  const std::vector<SourceFrame>& frames_at(std::uint64_t offset);

 private:
  std::vector<SourceFrame> look_up(std::uint64_t offset);

  std::string path_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  bool is_loader_or_layer_ = false;
  std::unique_ptr<DwarfIndex> dwarf_;
  std::uint64_t dwarf_bias_ = 0;
  std::map<std::uint64_t, std::vector<SourceFrame>> known_;
};

}  // namespace clleak
