// What the loader of DLLs calls.
#include <algorithm>

#include "common/ledger/run_protocol.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/windows/dll_entry.hpp"
#include "common/platform/windows/injection.hpp"
#include "common/platform/windows/module_events.hpp"
#include "common/text/module_names.hpp"
#include "tools/stand_in/platform/windows/children.hpp"
#include "tools/stand_in/platform/windows/loaders.hpp"

// By this export the layer and the report know the stand-in.
extern "C" void clleak_stand_in() {}

namespace clleak::stand_in {
namespace {

// The program may have given this process an environment of its own.
void join_run(const std::vector<std::string>& variables) {
  if (!environment_variable(run_folder_variable).empty()) return;
  for (const std::string& entry : variables) {
    const std::size_t equals = entry.find('=');
    set_environment_variable(entry.substr(0, equals).c_str(), entry.substr(equals + 1));
  }
}

// A driver that is there already was loaded by a call in some DLL's constructor. Unless the loader
// has started the layer by itself, nobody has seen that.
void tell_of_earlier_calls(const std::vector<LoadedModule>& modules) {
  const auto driver = std::ranges::find_if(modules, is_other_opencl_library);
  if (driver == modules.end() || find_global_symbol("clleak_find") != nullptr) return;
  LauncherLink().tell_of_miss(Notice::Topic::missed_calls, this_process(),
                              file_name_in(driver->name));
}

void on_attach() {
  Arrival arrival = take_delivery();
  join_run(arrival.variables);
  follow_modules([](const LoadedModule& module, bool is_loaded) {
    is_loaded ? redirect_calls_of(module) : forget_loader(module);
  });
  const std::vector<LoadedModule> modules = loaded_modules();
  std::ranges::for_each(modules, redirect_calls_of);
  if (!arrival.is_first) tell_of_earlier_calls(modules);
  // A launcher inside this run puts its own stand-in into its program.
  if (!is_windows_name(this_executable(), "", "/clleak.exe"))
    follow_children(std::move(arrival.variables));
}

}  // namespace
}  // namespace clleak::stand_in

extern "C" BOOL WINAPI clleak_dll_entry(HINSTANCE module, DWORD reason, void* reserved) {
  return clleak::enter_dll(module, reason, reserved, clleak::stand_in::on_attach, [] {});
}
