#include "layer/calls/driver_habits.hpp"

#include <array>
#include <cstdlib>
#include <string>
#include <string_view>

#include "common/text/strings.hpp"

namespace clleak::layer {
namespace {

// Empty if the driver does not say.
std::string platform_text(cl_device_id device, cl_platform_info name) {
  auto* const platform = device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  if (platform == nullptr) return {};
  auto text = info<std::array<char, 256>>(driver.clGetPlatformInfo, platform, name);
  text.back() = '\0';
  return text.data();
}

}  // namespace

QueueHabits queue_habits_of(cl_device_id device) {
  const std::string name = platform_text(device, CL_PLATFORM_NAME);
  // Intel's GPU drivers have had the first of these names too.
  const bool is_intels_cpu_runtime =
      (name == "Intel(R) OpenCL" || name == "Intel(R) CPU Runtime for OpenCL(TM) Applications") &&
      is_cpu(device);
  const bool starts_at_once = is_intels_cpu_runtime || name == "Portable Computing Language";
  const bool wait_flushes_all = name == "rusticl" || name.starts_with("Intel(R) OpenCL") ||
                                name == "AMD Accelerated Parallel Processing";
  const bool is_harmless = starts_at_once || name == "rusticl" || name == "clvk";
  return {is_harmless ? Asking::is_harmless : Asking::may_flush,
          starts_at_once || wait_flushes_all};
}

std::string describe_driver(cl_device_id device) {
  const auto device_text = [&](cl_device_info name) {
    const auto text = list_info<std::string>(driver.clGetDeviceInfo, device, name);
    return std::string(trimmed(text.substr(0, text.find('\0'))));
  };
  std::string text = platform_text(device, CL_PLATFORM_NAME);
  if (const std::string version = device_text(CL_DRIVER_VERSION); !version.empty())
    text += " " + version;
  if (const std::string name = device_text(CL_DEVICE_NAME); !name.empty()) text += " on " + name;
  return text + " (" + platform_text(device, CL_PLATFORM_VERSION) + ")";
}

// The text is like "OpenCL 3.0 PoCL 7.1  Linux, Release".
bool callback_defers_destruction(cl_device_id device) {
  constexpr std::string_view pocl = " PoCL ";
  const std::string version = platform_text(device, CL_PLATFORM_VERSION);
  const std::size_t found = version.find(pocl);
  return found != std::string::npos && std::strtol(&version[found + pocl.size()], nullptr, 10) >= 7;
}

}  // namespace clleak::layer
