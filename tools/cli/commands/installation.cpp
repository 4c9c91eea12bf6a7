#include "tools/cli/commands/installation.hpp"

#include <filesystem>
#include <stdexcept>
#include <this_system/traits.hpp>

#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"

namespace clleak {
namespace {

std::string from_executable(const char* relative_path) {
  return (std::filesystem::path(this_executable()).parent_path() / relative_path)
      .lexically_normal()
      .generic_string();
}

}  // namespace

std::string stand_in_folder() { return from_executable(CLLEAK_STAND_IN_FROM_EXECUTABLE); }

Installation installation() {
  return {layer_path(), stand_in_folder(), from_executable(CLLEAK_INTERPOSER_FROM_EXECUTABLE)};
}

std::string layer_path() {
  std::string layer = from_executable(CLLEAK_LAYER_FROM_EXECUTABLE);
  // A loader skips a bad path without a word.
  if (!is_readable(layer)) throw_system_error("cannot find the layer at " + layer);
  if (layer.find(this_system::list_separator) != std::string::npos) {
    throw std::runtime_error(std::string("OPENCL_LAYERS cannot hold the '") +
                             this_system::list_separator + "' in " + layer +
                             "; move clleak elsewhere");
  }
  return layer;
}

}  // namespace clleak
