// What each system knows of its own debug files, and of where to get them.
#pragma once

#include <string>

namespace clleak {

struct DebugContent {
  std::string build_id;
  bool has_lines = false;
  bool has_names = false;
};

// It has nothing for a file of another kind.
DebugContent debug_content_of(const std::string& path);

// These two are for --debuginfod. The first throws std::runtime_error if nothing could be fetched.
void check_downloads();
// Empty if there is no such file.
std::string installed_or_fetched(const std::string& build_id);

}  // namespace clleak
