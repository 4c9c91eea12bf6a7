#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/platform/files.hpp"
#include "tools/cli/read/snapshot.hpp"
#include "tools/cli/symbols/debug_files.hpp"
#include "tools/cli/symbols/source_frame.hpp"

struct Dwarf;
struct Dwfl;
struct Dwfl_Module;

namespace clleak {

class DwarfIndex;

// The symbols of one executable or library, with its separate debug file if it has one. A file that
// is gone, or has been rebuilt since the run, has only those of --debug-dir.
class ModuleSymbols {
 public:
  ModuleSymbols(const Module& module, DebugFiles& debug_files);
  ~ModuleSymbols();

  [[nodiscard]] bool is_loader_or_layer() const { return is_loader_or_layer_; }

  // When the file that the symbols come from was written.
  [[nodiscard]] std::filesystem::file_time_type built() const { return built_; }

  // Innermost first, one for each inlined call, and at least one.
  const std::vector<SourceFrame>& frames_at(std::uint64_t offset);

 private:
  std::vector<SourceFrame> look_up(std::uint64_t offset);

  void open_debug_information();

  std::string path_;
  std::filesystem::file_time_type built_;
  DebugFiles& debug_files_;
  UniqueFd shared_file_;  // what dwz has taken out of several debug files
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> shared_dwarf_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  bool is_loader_or_layer_ = false;
  std::unique_ptr<DwarfIndex> dwarf_;
  std::uint64_t dwarf_bias_ = 0;
  std::map<std::uint64_t, std::vector<SourceFrame>> known_;
};

}  // namespace clleak
