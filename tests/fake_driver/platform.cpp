#include "objects.hpp"
#include "script.hpp"

namespace fake {
namespace {

template <class Handle>
cl_int list_the_one(Handle* handles, cl_uint* count) {
  static Object& only = make_object(nullptr);
  if (handles != nullptr) *handles = handle_of<Handle>(only);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int platform_ids(cl_uint /*room*/, cl_platform_id* platforms, cl_uint* count) {
  return list_the_one(platforms, count);
}

cl_int platform_info(cl_platform_id /*platform*/, cl_platform_info name, size_t /*room*/, void* out,
                     size_t* size_out) {
  switch (name) {
    case CL_PLATFORM_EXTENSIONS: return answer("cl_khr_icd", out, size_out);
    case CL_PLATFORM_NAME: return answer(script().platform, out, size_out);
    case CL_PLATFORM_VERSION: return answer("OpenCL 1.2 " + script().version, out, size_out);
    default: return answer("fake", out, size_out);
  }
}

cl_int device_info(cl_device_id /*device*/, cl_device_info name, size_t /*room*/, void* out,
                   size_t* size_out) {
  const std::string& device = script().device;
  switch (name) {
    case CL_DEVICE_TYPE:
      return answer<cl_device_type>(device == "cpu" ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU, out,
                                    size_out);
    case CL_DEVICE_VENDOR_ID:
      return answer<cl_uint>(device == "intel-gpu" ? 0x8086 : 0, out, size_out);
    case CL_DEVICE_PLATFORM: {
      cl_platform_id platform = nullptr;
      list_the_one(&platform, nullptr);
      return answer(&platform, sizeof(void*), out, size_out);
    }
    case CL_DEVICE_GLOBAL_MEM_SIZE: return answer<cl_ulong>(script().memory, out, size_out);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
      return answer<cl_ulong>(script().largest != 0 ? script().largest : script().memory, out,
                              size_out);
    case CL_DEVICE_SVM_CAPABILITIES:
      return answer<cl_device_svm_capabilities>(
          CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
              (script().system_svm != 0 ? CL_DEVICE_SVM_FINE_GRAIN_SYSTEM : 0),
          out, size_out);
    case CL_DRIVER_VERSION: return answer("9.9", out, size_out);
    case CL_DEVICE_NAME: return answer(device, out, size_out);
    default: return CL_INVALID_VALUE;
  }
}

cl_icd_dispatch make_table() {
  cl_icd_dispatch table{};
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceInfo = device_info;
  table.clGetDeviceIDs = [](cl_platform_id, cl_device_type, cl_uint, cl_device_id* devices,
                            cl_uint* count) { return list_the_one(devices, count); };
  table.clRetainDevice = table.clReleaseDevice = [](cl_device_id) { return CL_SUCCESS; };
  table.clGetContextInfo = [](cl_context, cl_context_info name, size_t, void* out, size_t* size) {
    cl_device_id device = nullptr;
    list_the_one(&device, nullptr);
    return name == CL_CONTEXT_DEVICES ? answer(&device, sizeof(void*), out, size)
                                      : CL_INVALID_VALUE;
  };
  add_object_calls(table);
  add_command_calls(table);
  add_extension_calls(table);
  return table;
}

}  // namespace

const cl_icd_dispatch& dispatch() {
  static const cl_icd_dispatch table = make_table();
  return table;
}

std::unique_lock<std::recursive_mutex> lock_driver() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

}  // namespace fake

extern "C" __attribute__((visibility("default"))) void* clGetExtensionFunctionAddress(
    const char* func_name) {
  const std::string name = func_name;
  if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(fake::platform_ids);
  return name == "clGetPlatformInfo" ? reinterpret_cast<void*>(fake::platform_info) : nullptr;
}
