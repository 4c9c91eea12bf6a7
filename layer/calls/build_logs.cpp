#include "layer/calls/build_logs.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "common/text/strings.hpp"

namespace clleak::layer {
namespace {

// Warnings may fill the first lines, so the first error is added wherever it is.
std::string first_lines_of(const std::string& log) {
  constexpr std::size_t most_lines = 8;
  constexpr std::size_t longest_line = 300;
  std::vector<std::string> lines = split(log, '\n');
  std::erase_if(lines, [](const std::string& line) { return trimmed(line).empty(); });
  const auto error =
      std::ranges::find_if(lines, [](const std::string& line) { return contains(line, "error"); });
  std::vector<std::string> kept(
      lines.begin(), lines.begin() + std::min<std::ptrdiff_t>(std::ssize(lines), most_lines));
  if (lines.size() > most_lines) kept.emplace_back("...");
  if (error != lines.end() && error - lines.begin() >= std::ptrdiff_t{most_lines})
    kept.push_back(*error);
  std::string text;
  for (const std::string& line : kept) {
    text += (text.empty() ? "" : "\n") +
            line.substr(0, std::min(line.find_last_not_of(" \t\r") + 1, longest_line));
  }
  return text;
}

}  // namespace

std::string first_lines_of_log(cl_program program) {
  if (driver.clGetProgramBuildInfo == nullptr) return {};
  for (cl_device_id device :
       list_info<std::vector<cl_device_id>>(driver.clGetProgramInfo, program, CL_PROGRAM_DEVICES)) {
    const std::function ask = [&](cl_program built, cl_uint name, size_t room, void* answer,
                                  size_t* size) {
      return driver.clGetProgramBuildInfo(built, device, name, room, answer, size);
    };
    if (info(ask, program, CL_PROGRAM_BUILD_STATUS, CL_BUILD_ERROR) == CL_BUILD_SUCCESS) continue;
    const auto log = list_info<std::string>(ask, program, CL_PROGRAM_BUILD_LOG);
    if (std::string lines = first_lines_of(log.substr(0, log.find('\0'))); !lines.empty())
      return lines;
  }
  return {};
}

}  // namespace clleak::layer
