// What the ICD loader and clleak.h call. These are the only symbols that the layer exports.
#include <CL/cl_icd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <mutex>
#include <this_system/traits.hpp>

#include "common/platform/modules.hpp"
#include "layer/calls/api.hpp"
#include "layer/hooks/hook_table.hpp"
#include "layer/process/exit_caller.hpp"
#include "layer/process/process.hpp"
#include "layer/process/start_outlook.hpp"

namespace clleak::layer {
namespace {

// From CL/cl_layer.h, of which older headers have only a part.
constexpr cl_uint api_version_question = 0x4240;
constexpr cl_uint name_question = 0x4241;
constexpr cl_uint api_version = 100;

std::atomic<bool> has_started = false;

cl_int initialise(const void* caller, cl_uint entries, const cl_icd_dispatch* target,
                  cl_uint* entries_out, const cl_icd_dispatch** hooks_out) noexcept {
  if (target == nullptr || entries_out == nullptr || hooks_out == nullptr ||
      !can_hook(*target, entries)) {
    return CL_INVALID_VALUE;
  }
  const KeepErrno keep_errno;
  // If the program closed the loader, the saved table would dangle and its objects would be lost.
  if (keep_module_loaded(caller)) permanent_loader = caller;

  // A second loader in the process shares the first one's hooks: either reaches the same driver.
  static std::mutex starting;
  static const cl_icd_dispatch* hooks = nullptr;
  try {
    const std::lock_guard lock(starting);
    if (hooks == nullptr) {
      start_process(names_of_functions());
      hooks = &install_hooks(*target, entries);
      note_opencl_code(&has_started);
      note_opencl_code(reinterpret_cast<const void*>(target->clGetMemObjectInfo));
      has_started = true;
    }
  } catch (const std::exception&) {
    return CL_OUT_OF_HOST_MEMORY;
  }
  *entries_out = std::min(entries, dispatch_entries);
  *hooks_out = hooks;
  return CL_SUCCESS;
}

template <class Value>
cl_int answer(const Value& value, size_t size, void* out, size_t* size_out) {
  if (out != nullptr && size < sizeof value) return CL_INVALID_VALUE;
  if (out != nullptr) std::memcpy(out, &value, sizeof value);
  if (size_out != nullptr) *size_out = sizeof value;
  return CL_SUCCESS;
}

void* find_api_function(const char* name) noexcept {
  const KeepErrno keep_errno;
  try {
    return has_started || is_likely_to_be_started() ? api_function(name) : nullptr;
  } catch (const std::exception&) {
    return nullptr;
  }
}

}  // namespace
}  // namespace clleak::layer

CLLEAK_EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_uint param_name, size_t param_value_size,
                                                void* param_value, size_t* param_value_size_ret) {
  const auto answer = [&](const auto& value) {
    return clleak::layer::answer(value, param_value_size, param_value, param_value_size_ret);
  };
  switch (param_name) {
    case clleak::layer::api_version_question: return answer(clleak::layer::api_version);
    case clleak::layer::name_question: return answer("clleak " CLLEAK_VERSION);
    default: return CL_INVALID_VALUE;
  }
}

// ocl-icd knows only this one.
CLLEAK_EXPORT cl_int CL_API_CALL clInitLayer(cl_uint num_entries,
                                             const cl_icd_dispatch* target_dispatch,
                                             cl_uint* num_entries_ret,
                                             const cl_icd_dispatch** layer_dispatch_ret) {
  return clleak::layer::initialise(__builtin_return_address(0), num_entries, target_dispatch,
                                   num_entries_ret, layer_dispatch_ret);
}

// The Khronos loader silently skips a layer that lacks this one.
CLLEAK_EXPORT cl_int CL_API_CALL clInitLayerWithProperties(
    cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
    const cl_icd_dispatch** layer_dispatch_ret, const cl_properties* /*properties*/) {
  return clleak::layer::initialise(__builtin_return_address(0), num_entries, target_dispatch,
                                   num_entries_ret, layer_dispatch_ret);
}

// The report waits for the last exit hook, which every loader reaches.
CLLEAK_EXPORT cl_int CL_API_CALL clDeinitLayer() {
  clleak::layer::note_end_of_loader();
  return CL_SUCCESS;
}

// To ask the loader for these functions would start it, and every driver with it.
CLLEAK_EXPORT void* clleak_find(const char* name) { return clleak::layer::find_api_function(name); }
