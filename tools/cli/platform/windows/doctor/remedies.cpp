#include "tools/cli/doctor/remedies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/platform/windows/win32.hpp"
#include "tools/cli/platform/windows/doctor/probe_process.hpp"

namespace clleak {
namespace {

// A driver that is installed by itself names its DLL in a value there, which is 0 if it is to be
// used.
void add_listed_drivers(std::vector<std::string>& paths) {
  HKEY key = nullptr;
  if (::RegOpenKeyExW(HKEY_LOCAL_MACHINE, LR"(SOFTWARE\Khronos\OpenCL\Vendors)", 0, KEY_READ,
                      &key) != ERROR_SUCCESS)
    return;
  for (DWORD index = 0;; ++index) {
    std::array<wchar_t, 4096> name{};
    DWORD length = name.size();
    DWORD is_disabled = 0;
    DWORD size = sizeof is_disabled;
    const LSTATUS status = ::RegEnumValueW(key, index, name.data(), &length, nullptr, nullptr,
                                           reinterpret_cast<BYTE*>(&is_disabled), &size);
    if (status != ERROR_SUCCESS && status != ERROR_MORE_DATA) break;
    if (status == ERROR_SUCCESS && is_disabled == 0)
      paths.push_back(with_slashes(narrow(name.data())));
  }
  ::RegCloseKey(key);
}

// One that comes with a graphics driver names it in the key of its adapter.
void add_drivers_of_adapters(std::vector<std::string>& paths) {
  constexpr int most_adapters = 32;
  for (int adapter = 0; adapter < most_adapters; ++adapter) {
    const std::wstring key = wide(fmt::format(
        R"(SYSTEM\CurrentControlSet\Control\Class\{{4d36e968-e325-11ce-bfc1-08002be10318}}\{:04})",
        adapter));
    std::array<wchar_t, 4096> name{};
    DWORD size = sizeof name;
    if (::RegGetValueW(HKEY_LOCAL_MACHINE, key.c_str(), L"OpenCLDriverName",
                       RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ, nullptr, name.data(),
                       &size) == ERROR_SUCCESS)
      paths.push_back(with_slashes(narrow(name.data())));
  }
}

}  // namespace

const char* const fix_for_no_loader =
    "Install your GPU's driver, or a runtime for the CPU. Either brings OpenCL.dll.";
const char* const fix_for_deadly_driver =
    "See whether clinfo does the same. If so, update that driver or uninstall it.";

Problem no_platform(const std::string& /*loader*/) {
  std::vector<std::string> paths;
  add_listed_drivers(paths);
  add_drivers_of_adapters(paths);
  Problem problem{"the loader found no platform",
                  "Install your GPU's driver, or a runtime for the CPU."};
  std::ranges::transform(paths, std::back_inserter(problem.drivers), try_driver);
  if (std::ranges::any_of(problem.drivers,
                          [](const Driver& driver) { return driver.fault.empty(); })) {
    problem.fix =
        "A driver above works, but this loader did not take it. See whether clinfo finds it.";
  } else if (!paths.empty()) {
    problem.fix = "Install a driver above again, or another one.";
  }
  return problem;
}

// A DLL brings its own C++ library, or one whose name has its version, so there is no such clash.
std::optional<Problem> diagnose_clash(const std::string& /*loader*/,
                                      const std::string& /*program*/) {
  return {};
}

}  // namespace clleak
