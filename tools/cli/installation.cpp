#include "tools/cli/installation.hpp"

#include <filesystem>
#include <stdexcept>

#include "clleak/shared/posix.hpp"

namespace clleak {

std::string layer_path() {
  const std::filesystem::path executable = std::filesystem::read_symlink("/proc/self/exe");
  std::string layer = (executable.parent_path() / CLLEAK_LAYER_FROM_EXECUTABLE).lexically_normal();
  // A loader skips a bad path without a word.
  if (::access(layer.c_str(), R_OK) != 0) throw_system_error("cannot find the layer at " + layer);
  if (layer.find(':') != std::string::npos) {
    throw std::runtime_error("OPENCL_LAYERS cannot hold the ':' in " + layer +
                             "; move clleak elsewhere");
  }
  return layer;
}

}  // namespace clleak
