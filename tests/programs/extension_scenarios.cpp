// Functions that are looked up by name.
#define CL_ENABLE_BETA_EXTENSIONS
#include "session.hpp"

#include <CL/cl_ext.h>

namespace {

template <class Function>
Function look_up(const Session& session, const char* name) {
  return reinterpret_cast<Function>(
      clGetExtensionFunctionAddressForPlatform(session.platform, name));
}

#define EXTENSION(name) look_up<name##_fn>(session, #name)

// Leaks the command buffer and its event.
void run_command_buffer(const Session& session) {
  const auto create = EXTENSION(clCreateCommandBufferKHR);
  cl_command_buffer_khr buffer = create(1, &session.queue, nullptr, nullptr);  // at: record
  ok(EXTENSION(clFinalizeCommandBufferKHR)(buffer));
  ok(EXTENSION(clRetainCommandBufferKHR)(buffer));
  cl_event done = nullptr;
  ok(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, buffer, 0, nullptr, &done));  // at: replay
  ok(clFinish(session.queue));
  ok(EXTENSION(clReleaseCommandBufferKHR)(buffer));
  if (!fixed()) return;
  ok(clReleaseEvent(done));
  ok(EXTENSION(clReleaseCommandBufferKHR)(buffer));
}

}  // namespace

SCENARIO(command_buffer) { run_command_buffer(Session()); }

// Each platform's functions are looked up while the other's are in use.
SCENARIO(two_platforms) {
  const Session first;
  const Session second(0, 1);
  for (const Session* session : {&first, &second, &first}) run_command_buffer(*session);
}

SCENARIO(unified_memory) {
  const Session session;
  const auto allocate = EXTENSION(clSharedMemAllocINTEL);
  const auto free_now = EXTENSION(clMemFreeINTEL);
  expect(allocate != nullptr, "a driver with USM");
  void* on_host = EXTENSION(clHostMemAllocINTEL)(session.context, nullptr, 100, 0, nullptr);
  void* on_device =
      EXTENSION(clDeviceMemAllocINTEL)(session.context, session.device, nullptr, 200, 0, nullptr);
  void* shared = allocate(session.context, session.device, nullptr, 400, 0, nullptr);  // at: usm
  const Gate gate(session);
  ok(EXTENSION(clEnqueueMemFillINTEL)(session.queue, on_device, "", 1, 4, 1, &gate.event, nullptr));
  if (!fixed()) free_now(session.context, on_device);  // at: usm in use
  gate.open();
  ok(clFinish(session.queue));
  ok(EXTENSION(clMemBlockingFreeINTEL)(session.context, on_host));
  free_now(session.context, fixed() ? on_device : on_host);  // at: usm again
  if (fixed()) ok(free_now(session.context, shared));
}

// For the fake driver, which has them all.
SCENARIO(extension_creators) {
  const Session session;
  cl_context context = session.context;
  cl_command_queue queue =
      EXTENSION(clCreateCommandQueueWithPropertiesKHR)(context, session.device, nullptr, nullptr);
  cl_program program = EXTENSION(clCreateProgramWithILKHR)(context, "", 1, nullptr);
  cl_mem buffer =
      EXTENSION(clCreateBufferWithPropertiesINTEL)(context, nullptr, 0, 32, nullptr, nullptr);
  cl_semaphore_khr semaphore =
      EXTENSION(clCreateSemaphoreWithPropertiesKHR)(context, nullptr, nullptr);
  ok(EXTENSION(clRetainSemaphoreKHR)(semaphore));
  ok(EXTENSION(clEnqueueSignalSemaphoresKHR)(queue, 1, &semaphore, nullptr, 0, nullptr, nullptr));
  ok(EXTENSION(clReleaseSemaphoreKHR)(semaphore));
  ok(clFinish(queue));
  expect(EXTENSION(clGetSemaphoreInfoKHR) == nullptr, "no function that the driver lacks");
  if (!fixed()) return;
  ok(EXTENSION(clReleaseSemaphoreKHR)(semaphore));
  ok(clReleaseMemObject(buffer));
  ok(clReleaseProgram(program));
  ok(clReleaseCommandQueue(queue));
}

// For the fake driver. Its last command is followed only by what the argument names.
SCENARIO(last_command) {
  const Session session;
  cl_event done = nullptr;
  session.fill(nullptr, &done);
  if (has_argument("profiled")) {
    cl_ulong end = 0;
    ok(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
  }
  if (has_argument("semaphore")) {
    cl_semaphore_khr semaphore =
        EXTENSION(clCreateSemaphoreWithPropertiesKHR)(session.context, nullptr, nullptr);
    cl_command_queue other = session.new_queue();
    const auto signal = EXTENSION(clEnqueueSignalSemaphoresKHR);
    ok(signal(session.queue, 1, &semaphore, nullptr, 0, nullptr, nullptr));
    ok(EXTENSION(clEnqueueWaitSemaphoresKHR)(other, 1, &semaphore, nullptr, 0, nullptr, nullptr));
    ok(clFinish(other));
    ok(clReleaseCommandQueue(other));
    ok(EXTENSION(clReleaseSemaphoreKHR)(semaphore));
  }
  if (has_argument("blocking-free")) {
    void* memory = EXTENSION(clHostMemAllocINTEL)(session.context, nullptr, 64, 0, nullptr);
    ok(EXTENSION(clEnqueueMemFillINTEL)(session.queue, memory, "", 1, 64, 0, nullptr, nullptr));
    ok(EXTENSION(clMemBlockingFreeINTEL)(session.context, memory));
  }
  ok(clReleaseEvent(done));
}

// For the fake driver. The unseen buffer most likely gets a dead one's address.
SCENARIO(unknown_extension) {
  const Session session;
  const auto function = look_up<decltype(&clCreateBuffer)>(session, arguments().at(0).c_str());
  if (arguments().at(0) != "clCreateBufferFAKE") return;
  ok(clReleaseMemObject(session.buffer(64)));
  ok(clReleaseMemObject(function(session.context, 0, 64, nullptr, nullptr)));
}
