#include "tools/cli/commands/installation.hpp"

#include <filesystem>
#include <stdexcept>

#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"

namespace clleak {

std::string layer_path() {
  const std::filesystem::path executable = this_executable();
  std::string layer = (executable.parent_path() / CLLEAK_LAYER_FROM_EXECUTABLE).lexically_normal();
  // A loader skips a bad path without a word.
  if (!is_readable(layer)) throw_system_error("cannot find the layer at " + layer);
  if (layer.find(':') != std::string::npos) {
    throw std::runtime_error("OPENCL_LAYERS cannot hold the ':' in " + layer +
                             "; move clleak elsewhere");
  }
  return layer;
}

}  // namespace clleak
