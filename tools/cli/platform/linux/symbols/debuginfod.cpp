#include "tools/cli/platform/linux/symbols/debuginfod.hpp"

#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "common/platform/files.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/processes.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/symbols/debug_formats.hpp"

namespace clleak {
namespace {

constexpr const char* servers_variable = "DEBUGINFOD_URLS";

const std::string& debuginfod_servers() {
  static const std::string servers = environment_variable(servers_variable);
  return servers;
}

// It is not linked, since it brings libcurl and some thirty other libraries to every start.
template <class Function>
Function* debuginfod_function(const char* name) {
  static void* const library = open_library("libdebuginfod.so.1", Binding::lazy);
  void* function = library != nullptr ? find_symbol(library, name) : nullptr;
  if (function == nullptr)
    throw std::runtime_error("--debuginfod needs libdebuginfod (Debian: libdebuginfod1): " +
                             library_error());
  return reinterpret_cast<Function*>(function);
}

}  // namespace

void check_downloads() {
  if (trimmed(debuginfod_servers()).empty())
    throw std::runtime_error("--debuginfod: DEBUGINFOD_URLS names no server");
  debuginfod_function<void()>("debuginfod_begin");
}

void keep_libdw_from_downloading() {
  debuginfod_servers();
  unset_environment_variable(servers_variable);
}

std::string fetch_debug_file(const std::string& build_id) {
  // A saved report may have any text here, and it becomes part of a URL and of a path.
  if (build_id.find_first_not_of("0123456789abcdef") != std::string::npos) return {};
  const auto find =
      debuginfod_function<int(void*, const char*, int, char**)>("debuginfod_find_debuginfo");
  const std::unique_ptr<void, void (*)(void*)> client(
      debuginfod_function<void*()>("debuginfod_begin")(),
      debuginfod_function<void(void*)>("debuginfod_end"));
  if (!client) return {};
  char* path = nullptr;
  set_environment_variable(servers_variable, debuginfod_servers());
  const UniqueFd file(find(client.get(), build_id.c_str(), 0, &path));
  keep_libdw_from_downloading();
  const std::unique_ptr<char, void (*)(void*)> owned(path, std::free);
  return path != nullptr ? path : "";
}

}  // namespace clleak
