#include "stub_driver.hpp"

#include <dlfcn.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <type_traits>

#include "scenario.hpp"

namespace stub {
namespace {

template <class Argument>
void fill_output(Argument argument) {
  if constexpr (std::is_same_v<Argument, cl_int*>) {
    if (argument != nullptr) *argument = state.result;
  } else if constexpr (std::is_same_v<Argument, cl_event*>) {
    if (argument == nullptr || state.result != CL_SUCCESS) return;
    *argument = static_cast<cl_event>(new_handle());
    ++state.live_events;
  }
}

template <class Result, class... Arguments>
void set_default(Result (*&slot)(Arguments...)) {
  slot = [](Arguments... arguments) -> Result {
    (fill_output(arguments), ...);
    if constexpr (std::is_pointer_v<Result>) {
      return static_cast<Result>(state.result == CL_SUCCESS ? new_handle() : nullptr);
    } else if constexpr (!std::is_void_v<Result>) {
      return state.result;
    }
  };
}

// Makes two, however much room there is.
template <class Object>
cl_int create_two(Object* objects, cl_uint* count) {
  for (int i = 0; i < 2 && objects != nullptr; ++i) objects[i] = static_cast<Object>(new_handle());
  if (count != nullptr) *count = 2;
  return CL_SUCCESS;
}

cl_icd_dispatch make_driver() {
  cl_icd_dispatch table{};
#define SET_DEFAULT(function) set_default(table.function);
  STUB_CREATORS(SET_DEFAULT)
  STUB_ENQUEUES(SET_DEFAULT)
  const auto set_defaults = [](auto&... slots) { (set_default(slots), ...); };
  set_defaults(table.clRetainContext, table.clReleaseContext, table.clRetainCommandQueue,
               table.clReleaseCommandQueue, table.clRetainMemObject, table.clReleaseMemObject,
               table.clRetainSampler, table.clReleaseSampler, table.clRetainProgram,
               table.clReleaseProgram, table.clRetainKernel, table.clReleaseKernel,
               table.clRetainEvent, table.clRetainDevice, table.clReleaseDevice,
               table.clRetainDeviceEXT, table.clReleaseDeviceEXT, table.clSVMFree, table.clFinish,
               table.clFlush, table.clWaitForEvents, table.clSetUserEventStatus,
               table.clSetCommandQueueProperty, table.clGetKernelInfo, table.clGetMemObjectInfo,
               table.clGetCommandQueueInfo);

  table.clCreateKernelsInProgram = [](cl_program, cl_uint, auto* kernels, cl_uint* count) {
    return create_two(kernels, count);
  };
  table.clCreateSubDevices = [](cl_device_id, auto*, cl_uint, auto* devices, cl_uint* count) {
    return create_two(devices, count);
  };
  table.clCreateSubDevicesEXT = [](cl_device_id, auto*, cl_uint, auto* devices, cl_uint* count) {
    return create_two(devices, count);
  };
  table.clReleaseEvent = [](cl_event) {
    --state.live_events;
    return CL_SUCCESS;
  };
  table.clGetEventInfo = [](cl_event, cl_event_info, size_t, void* value, size_t*) {
    std::memcpy(value, &state.event_status, sizeof state.event_status);
    return CL_SUCCESS;
  };
  table.clSetEventCallback = [](cl_event event, cl_int, auto function, void* data) {
    state.callbacks.push_back({function, event, data});
    return CL_SUCCESS;
  };
  return table;
}

}  // namespace

void* new_handle() {
  static std::deque<int> objects;
  return state.next_handle != nullptr ? state.next_handle : &objects.emplace_back();
}

cl_icd_dispatch& driver() {
  static cl_icd_dispatch table = make_driver();
  return table;
}

cl_icd_dispatch start_layer(bool new_entry_point) {
  const char* path = std::getenv("OPENCL_LAYERS");
  if (path == nullptr || *path == '\0') return driver();
  void* layer = ::dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  expect(layer != nullptr, "the layer to load");

  using Slots = std::array<void*, sizeof(cl_icd_dispatch) / sizeof(void*)>;
  auto slots = std::bit_cast<Slots>(driver());
  const Slots* hooks = nullptr;
  cl_uint count = 0;
  cl_int status = CL_INVALID_VALUE;
  if (new_entry_point) {
    const auto init = reinterpret_cast<cl_int (*)(cl_uint, void*, cl_uint*, const Slots**, void*)>(
        ::dlsym(layer, "clInitLayerWithProperties"));
    status = init(slots.size(), &driver(), &count, &hooks, nullptr);
  } else {
    const auto init = reinterpret_cast<cl_int (*)(cl_uint, void*, cl_uint*, const Slots**)>(
        ::dlsym(layer, "clInitLayer"));
    status = init(slots.size(), &driver(), &count, &hooks);
  }
  expect(status == CL_SUCCESS && count == slots.size(), "the layer to start");
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    expect((*hooks)[slot] == nullptr || slots[slot] != nullptr, "no hook on an empty slot");
    if ((*hooks)[slot] != nullptr) slots[slot] = (*hooks)[slot];
  }
  // As the Khronos loader does at exit. The layer must stay.
  if (new_entry_point && layer != nullptr) ::dlclose(layer);
  return std::bit_cast<cl_icd_dispatch>(slots);
}

}  // namespace stub
