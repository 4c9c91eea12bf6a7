// A class knows only the name of its source file, and not the folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/text/strings.hpp"

namespace clleak {

// The whole path of a file such as com/example/Blur.java, if it is on the JVM's command line, in a
// folder that is, or where Maven and Gradle keep it. Otherwise the name as it was given.
inline std::string find_java_source(const std::string& name,
                                    const std::vector<std::string>& command) {
  namespace fs = std::filesystem;
  std::vector<fs::path> candidates;
  for (const std::string& argument : command) {
    for (const std::string& entry : split(argument, ':'))
      candidates.push_back(last_part_of(entry) == last_part_of(name) ? fs::path(entry)
                                                                     : fs::path(entry) / name);
  }
  for (const char* root : {".", "src", "src/main/java", "src/test/java"})
    candidates.push_back(fs::path(root) / name);
  std::error_code ignored;
  for (const fs::path& file : candidates) {
    if (fs::is_regular_file(file, ignored)) return fs::absolute(file, ignored).lexically_normal();
  }
  return name;
}

}  // namespace clleak
