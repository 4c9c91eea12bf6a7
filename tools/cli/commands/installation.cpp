#include "tools/cli/commands/installation.hpp"

#include <filesystem>
#include <stdexcept>

#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"

namespace clleak {
namespace {

std::string from_executable(const char* relative_path) {
  return (std::filesystem::path(this_executable()).parent_path() / relative_path)
      .lexically_normal();
}

}  // namespace

std::string stand_in_folder() { return from_executable(CLLEAK_STAND_IN_FROM_EXECUTABLE); }

std::string interposer_path() { return from_executable(CLLEAK_INTERPOSER_FROM_EXECUTABLE); }

std::string layer_path() {
  std::string layer = from_executable(CLLEAK_LAYER_FROM_EXECUTABLE);
  // A loader skips a bad path without a word.
  if (!is_readable(layer)) throw_system_error("cannot find the layer at " + layer);
  if (layer.find(':') != std::string::npos) {
    throw std::runtime_error("OPENCL_LAYERS cannot hold the ':' in " + layer +
                             "; move clleak elsewhere");
  }
  return layer;
}

}  // namespace clleak
