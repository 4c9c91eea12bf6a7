#include "tools/cli/doctor/drivers.hpp"

#include "common/platform/modules.hpp"

namespace clleak {

std::string fault_of(const std::string& driver) {
  void* library = open_library(driver, Binding::lazy);
  if (library == nullptr) return library_error();
  using LookUp = void* (*)(const char*);
  const auto look_up =
      reinterpret_cast<LookUp>(find_symbol(library, "clGetExtensionFunctionAddress"));
  const auto get_platforms = reinterpret_cast<GetPlatforms>(
      look_up != nullptr ? look_up("clIcdGetPlatformIDsKHR") : nullptr);
  if (get_platforms == nullptr) return "it loads, but is no OpenCL driver";
  std::uint32_t count = 0;
  get_platforms(0, nullptr, &count);
  return count > 0 ? "" : "it loads, but offers no platform";
}

}  // namespace clleak
