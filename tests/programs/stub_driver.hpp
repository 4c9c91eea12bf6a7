// Stands in for both the loader and the driver, so that every slot of the table can be called.
// Every call succeeds unless told otherwise, and no callback fires unless asked to.
#pragma once

#include <CL/cl_icd.h>

#include <vector>

// clang-format off
#define STUB_CREATORS(X) \
  X(clCreateContext) X(clCreateContextFromType) X(clCreateCommandQueue) \
  X(clCreateCommandQueueWithProperties) X(clCreateBuffer) X(clCreateBufferWithProperties) \
  X(clCreateSubBuffer) X(clCreateImage) X(clCreateImageWithProperties) X(clCreateImage2D) \
  X(clCreateImage3D) X(clCreatePipe) X(clCreateFromGLBuffer) X(clCreateFromGLTexture) \
  X(clCreateFromGLTexture2D) X(clCreateFromGLTexture3D) X(clCreateFromGLRenderbuffer) \
  X(clCreateFromEGLImageKHR) X(clCreateSampler) X(clCreateSamplerWithProperties) \
  X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clCreateProgramWithBuiltInKernels) \
  X(clCreateProgramWithIL) X(clLinkProgram) X(clCreateKernel) X(clCloneKernel) \
  X(clCreateUserEvent) X(clCreateEventFromGLsyncKHR) X(clCreateEventFromEGLSyncKHR) X(clSVMAlloc)

#define STUB_ENQUEUES(X) \
  X(clEnqueueReadBuffer) X(clEnqueueReadBufferRect) X(clEnqueueReadImage) X(clEnqueueWriteBuffer) \
  X(clEnqueueWriteBufferRect) X(clEnqueueWriteImage) X(clEnqueueSVMMemcpy) X(clEnqueueSVMMap) \
  X(clEnqueueMapBuffer) X(clEnqueueMapImage) X(clEnqueueCopyBuffer) X(clEnqueueCopyBufferRect) \
  X(clEnqueueCopyImage) X(clEnqueueCopyImageToBuffer) X(clEnqueueCopyBufferToImage) \
  X(clEnqueueFillBuffer) X(clEnqueueFillImage) X(clEnqueueUnmapMemObject) \
  X(clEnqueueMigrateMemObjects) X(clEnqueueNDRangeKernel) X(clEnqueueTask) \
  X(clEnqueueNativeKernel) X(clEnqueueMarker) X(clEnqueueMarkerWithWaitList) \
  X(clEnqueueBarrierWithWaitList) X(clEnqueueSVMFree) X(clEnqueueSVMMemFill) X(clEnqueueSVMUnmap) \
  X(clEnqueueSVMMigrateMem) X(clEnqueueAcquireGLObjects) X(clEnqueueReleaseGLObjects) \
  X(clEnqueueAcquireEGLObjectsKHR) X(clEnqueueReleaseEGLObjectsKHR) X(clEnqueueBarrier) \
  X(clEnqueueWaitForEvents)
// clang-format on

namespace stub {

struct Callback {
  void(CL_CALLBACK* function)(cl_event, cl_int, void*);
  cl_event event;
  void* data;

  void fire() const { function(event, CL_COMPLETE, data); }
};

struct State {
  cl_int result = CL_SUCCESS;       // of the calls that return a status
  cl_int event_status = CL_QUEUED;  // of every event
  void* next_handle = nullptr;      // if set, what creating returns
  int live_events = 0;              // made by enqueues, less released
  std::vector<Callback> callbacks;
};
inline State state;

void* new_handle();

// The driver's table. A scenario may change it before it starts the layer.
cl_icd_dispatch& driver();

// Loads the layer that OPENCL_LAYERS names, and returns the table that a loader would call.
cl_icd_dispatch start_layer(bool new_entry_point = false);

}  // namespace stub
