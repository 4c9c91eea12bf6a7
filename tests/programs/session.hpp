// A context and a queue on the first device, for scenarios that use the C API.
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "kernels/vector_add.hpp"
#include "scenario.hpp"

inline void ok(cl_int status) { expect(status == CL_SUCCESS, "CL_SUCCESS"); }

// The same scenario, less its fault.
inline bool fixed() { return has_argument("fixed"); }

inline cl_command_queue_properties queue_properties() {
  return has_argument("out-of-order") ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
}

struct Session {
  explicit Session(cl_command_queue_properties properties = queue_properties(),
                   cl_uint platform_number = 0) {
    std::vector<cl_platform_id> platforms(platform_number + 1);
    ok(clGetPlatformIDs(platform_number + 1, platforms.data(), nullptr));
    platform = platforms.back();
    ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);  // at: context
    queue = clCreateCommandQueue(context, device, properties, nullptr);         // at: queue
    scratch = clCreateBuffer(context, CL_MEM_READ_WRITE, 1024, nullptr, nullptr);
    expect(queue != nullptr && scratch != nullptr, "a queue and a buffer");
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    ok(clReleaseMemObject(scratch));
    ok(clReleaseCommandQueue(queue));
    ok(clReleaseContext(context));
  }

  [[nodiscard]] cl_command_queue new_queue() const {
    return clCreateCommandQueue(context, device, queue_properties(), nullptr);
  }

  [[nodiscard]] cl_mem buffer(size_t bytes) const {
    return clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);  // at: buffer
  }

  [[nodiscard]] cl_program program(const char* source = kernels::vector_add) const {
    const char* options = has_argument("argument-info") ? "-w -cl-kernel-arg-info" : "-w";
    cl_program built = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    ok(clBuildProgram(built, 1, &device, options, nullptr, nullptr));
    return built;
  }

  // A command that needs no compiler, which can crash PoCL if it is still running at exit.
  void fill(cl_event after = nullptr, cl_event* done = nullptr) const {
    const cl_uint count = after != nullptr ? 1 : 0;
    const cl_event* list = after != nullptr ? &after : nullptr;
    ok(clEnqueueFillBuffer(queue, scratch, "", 1, 0, 4, count, list, done));  // at: fill
  }

  void fill(cl_mem target) const {
    ok(clEnqueueFillBuffer(queue, target, "", 1, 0, 4, 0, nullptr, nullptr));  // at: fill buffer
  }

  // Commands from two lines in turn, so that the layer cannot keep them as one run.
  void long_batch(int commands) const {
    for (int i = 0; i < commands / 2; ++i) {
      fill();
      fill(scratch);
    }
  }

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_mem scratch = nullptr;
};

// Holds the device back, so that no result depends on its speed.
class Gate {
 public:
  explicit Gate(const Session& session)
      : event(clCreateUserEvent(session.context, nullptr)) {}  // at: gate
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { ok(clReleaseEvent(event)); }

  // Nothing that is enqueued after this can run.
  void block(cl_command_queue queue) const {
    ok(clEnqueueBarrierWithWaitList(queue, 1, &event, nullptr));  // at: block
  }
  void open() const { ok(clSetUserEventStatus(event, CL_COMPLETE)); }

  cl_event event;
};
