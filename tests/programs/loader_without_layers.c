// Stands for an old or a vendor's loader: it has a platform, and loads no layer.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

// NOLINTBEGIN(readability-non-const-parameter,misc-unused-parameters): OpenCL's signatures
cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id* platforms, cl_uint* num_platforms) {
  static int only;
  platforms[0] = (cl_platform_id)&only;
  *num_platforms = 1;
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void* param_value, size_t* param_value_size_ret) {
  return CL_INVALID_VALUE;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id* devices, cl_uint* num_devices) {
  return CL_DEVICE_NOT_FOUND;
}
// NOLINTEND(readability-non-const-parameter,misc-unused-parameters)
