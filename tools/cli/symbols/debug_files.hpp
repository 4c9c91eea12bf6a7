#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/options/options.hpp"

namespace clleak {

// The files under the folders of --debug-dir, whatever their names, and those that --debuginfod
// fetches. They go by build id.
class DebugFiles {
 public:
  // Throws std::runtime_error that says why one of those options cannot work.
  static void check(const Options& options);

  static bool are_given(const Options& options) {
    return !options.debug_dirs.empty() || options.debuginfod;
  }

  explicit DebugFiles(const Options& options)
      : folders_(options.debug_dirs), may_download_(options.debuginfod) {}

  // A file with debug information, or else one with a symbol table. Empty if there is neither.
  std::string find(const std::string& build_id);

 private:
  std::vector<std::string> folders_;
  bool may_download_;
  // Made when it is first needed, since a clean run needs no symbols.
  std::optional<std::map<std::string, std::string>> by_build_id_;
};

}  // namespace clleak
