// Another layer, as a user might already have in OPENCL_LAYERS.
#include <CL/cl_layer.h>

#include <cstdio>

namespace {

const cl_icd_dispatch* next = nullptr;
cl_icd_dispatch hooks{};

cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* data,
                                 cl_int* status) {
  cl_mem buffer = next->clCreateBuffer(context, flags, size, data, status);
  std::puts("the other layer saw a buffer");
  return buffer;
}

}  // namespace

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t /*size*/, void* param_value,
                                  size_t* /*size_out*/) {
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint /*entries*/, const cl_icd_dispatch* target_dispatch,
                               cl_uint* num_entries_ret,
                               const cl_icd_dispatch** layer_dispatch_ret) {
  next = target_dispatch;
  hooks.clCreateBuffer = create_buffer;
  *num_entries_ret = sizeof hooks / sizeof(void*);
  *layer_dispatch_ret = &hooks;
  return CL_SUCCESS;
}

extern "C" cl_int CL_API_CALL clInitLayerWithProperties(cl_uint entries,
                                                        const cl_icd_dispatch* target,
                                                        cl_uint* entries_out,
                                                        const cl_icd_dispatch** hooks_out,
                                                        const cl_properties* /*properties*/) {
  return clInitLayer(entries, target, entries_out, hooks_out);
}
