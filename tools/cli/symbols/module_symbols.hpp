#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tools/cli/read/snapshot.hpp"
#include "tools/cli/symbols/debug_files.hpp"
#include "tools/cli/symbols/source_frame.hpp"

namespace clleak {

// The symbols of one executable or library, with its separate debug file if it has one. A file that
// is gone, or has been rebuilt since the run, has only those of --debug-dir.
class ModuleSymbols {
 public:
  // Each system has its own, for its format.
  static std::unique_ptr<ModuleSymbols> of(const Module& module, DebugFiles& debug_files);

  ModuleSymbols() = default;
  ModuleSymbols(const ModuleSymbols&) = delete;
  ModuleSymbols& operator=(const ModuleSymbols&) = delete;
  virtual ~ModuleSymbols() = default;

  [[nodiscard]] bool is_loader_or_layer() const { return is_loader_or_layer_; }

  // When the file that the symbols come from was written.
  [[nodiscard]] std::filesystem::file_time_type built() const { return built_; }

  // Innermost first, one for each inlined call, and at least one.
  const std::vector<SourceFrame>& frames_at(std::uint64_t offset) {
    std::vector<SourceFrame>& frames = known_[offset];
    if (frames.empty()) frames = look_up(offset);
    return frames;
  }

 protected:
  bool is_loader_or_layer_ = false;
  std::filesystem::file_time_type built_;

 private:
  virtual std::vector<SourceFrame> look_up(std::uint64_t offset) = 0;

  std::map<std::uint64_t, std::vector<SourceFrame>> known_;
};

}  // namespace clleak
