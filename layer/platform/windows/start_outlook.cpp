#include "layer/process/start_outlook.hpp"

#include <algorithm>
#include <bit>

#include "common/ledger/run_protocol.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/windows/users.hpp"
#include "common/stand_in/names.hpp"
#include "common/text/module_names.hpp"

namespace clleak::layer {

bool is_likely_to_be_started() {
  if (find_global_symbol(stand_in_mark) != nullptr) return true;
  // Khronos' loader ignores the variable in an administrator's shell.
  if (environment_variable(layers_variable).empty() || is_elevated()) return false;
  // A loader with layers has the variable's name in it.
  return std::ranges::none_of(loaded_modules(), [](const LoadedModule& module) {
    return has_loaders_name(file_name_in(module.name)) &&
           !module_contains(std::bit_cast<const void*>(module.bias), layers_variable);
  });
}

}  // namespace clleak::layer
