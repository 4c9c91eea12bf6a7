#include "tools/cli/symbols/libraries.hpp"

#include <optional>

#include "common/text/strings.hpp"
#include "tools/cli/symbols/bindings.hpp"

namespace clleak {
namespace {

// Containers keep the program's own source under /usr/src, so /usr alone says nothing.
std::string installed_source_of(const std::string& file) {
  for (const std::string_view folder :
       {"/usr/include/", "/usr/local/include/", "/site-packages/", "/dist-packages/"}) {
    const std::size_t found = file.rfind(folder);
    if (found == std::string::npos) continue;
    const std::size_t start = found + folder.size();
    return file.substr(start, file.find('/', start) - start);
  }
  const bool is_pythons_own =
      file.starts_with("<frozen ") || contains(file, "/lib/python3.") ||
      (starts_with_drive(file) && contains(file, "/Lib/") && file.ends_with(".py"));
  return is_pythons_own ? last_part_of(file) : "";
}

// An installer writes a script such as bin/pytest, which only starts a package.
bool starts_a_package(const Frame& frame) {
  return frame.function == "<module>" && frame.source.starts_with("sys.exit(") &&
         contains(frame.file, "/bin/");
}

}  // namespace

bool is_installed(const Frame& frame) {
  const std::string& path = frame.module_path;
  return path.starts_with("/usr/lib") || path.starts_with("/lib/") || path.starts_with("/lib64/") ||
         contains(path, "-packages/") ||
         (starts_with_drive(path) && is_windows_name(path.substr(2), "/windows/"));
}

std::string library_of(const Frame& frame) {
  if (std::string name = installed_source_of(frame.file); !name.empty()) return name;
  // Code whose source is at hand is most likely a part of the user's own project.
  if (frame.is_java())
    return frame.source.empty() ? frame.function.substr(0, frame.function.rfind('.')) : "";
  const bool is_foreign = frame.source.empty() || is_installed(frame);
  return is_foreign && is_shared_library(frame.module) ? frame.module : "";
}

bool is_users_line(const Frame& frame) {
  return !frame.source.empty() && library_of(frame).empty() && !starts_a_package(frame);
}

Stack past_libraries(Stack stack) {
  const std::size_t site = site_index(stack);
  if (stack.empty() || stack[site].binding || library_of(stack[site]).empty()) return stack;
  // A jar's source is seldom at hand, so the nearest Java line will do if there is no better.
  std::optional<std::size_t> line;
  for (std::size_t index = site; index < stack.size(); ++index) {
    const Frame& frame = stack[index];
    if (is_c_library(frame.module) || runs_tests_or_workers(frame)) break;
    // A file name such as <string> is that of code which a package has generated.
    if (is_binding(frame, "") || frame.file.starts_with('<')) continue;
    if (is_users_line(frame) || (!line && frame.is_java() && frame.line > 0)) line = index;
    if (library_of(frame).empty()) break;
  }
  for (std::size_t index = site; index < line.value_or(site); ++index) stack[index].library = true;
  return stack;
}

std::string library_under_site(const Stack& stack) {
  if (!has_wrapper(stack)) return {};
  const Frame& site = stack[site_index(stack)];
  const Frame& inner = stack[path_start(stack)];
  return is_users_line(site) || (site.is_java() && !inner.is_java()) ? library_of(inner) : "";
}

}  // namespace clleak
