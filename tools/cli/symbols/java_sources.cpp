#include "tools/cli/symbols/java_sources.hpp"

#include <algorithm>
#include <this_system/traits.hpp>

#include "common/platform/files.hpp"
#include "common/text/strings.hpp"

namespace clleak {

JavaSource find_java_source(const std::string& name, const std::vector<std::string>& command) {
  using std::filesystem::path;
  std::error_code error;
  const auto whole = [&](const path& file) {
    return std::filesystem::absolute(file, error).lexically_normal().generic_string();
  };
  std::vector<path> places;
  for (const std::string& argument : command) {
    if (last_part_of(with_slashes(argument)) == last_part_of(name)) return {whole(argument), {}};
    for (const std::string& entry : split(argument, this_system::list_separator))
      places.emplace_back(entry);
  }
  places.insert(places.end(), {".", "src", "src/main/java", "src/test/java"});

  JavaSource source{name, {}};
  for (const path& place : places) {
    if (source.file == name && std::filesystem::is_regular_file(place / name, error))
      source.file = whole(place / name);
    // It does not open a jar, so any of them may have the class.
    const path classes =
        place.extension() == ".jar" ? place : (place / name).replace_extension(".class");
    const auto written = std::filesystem::last_write_time(classes, error);
    if (!error) source.compiled = std::max(source.compiled.value_or(written), written);
  }
  return source;
}

}  // namespace clleak
