// A class knows only the name of its source file, and not the folder.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace clleak {

struct JavaSource {
  std::string file;  // the name as it was given, if it was not found
  // Nothing if the JVM compiled it as it started, or if its class was not found.
  std::optional<std::filesystem::file_time_type> compiled;
};

// Looks for a name such as com/example/Blur.java on the JVM's command line, in the folders there,
// and where Maven and Gradle keep it.
JavaSource find_java_source(const std::string& name, const std::vector<std::string>& command);

}  // namespace clleak
