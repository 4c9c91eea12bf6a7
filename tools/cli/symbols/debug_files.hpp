#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace clleak {

// The files under the folders of --debug-dir, by build id. Their names do not matter.
class DebugFiles {
 public:
  // Throws std::runtime_error that names a folder which cannot be read.
  static void check(const std::vector<std::string>& folders);

  explicit DebugFiles(std::vector<std::string> folders) : folders_(std::move(folders)) {}

  // A file with debug information, or else one with a symbol table. Empty if there is neither.
  std::string find(const std::string& build_id);

 private:
  std::vector<std::string> folders_;
  // Made when it is first needed, since a clean run needs no symbols.
  std::optional<std::map<std::string, std::string>> by_build_id_;
};

}  // namespace clleak
