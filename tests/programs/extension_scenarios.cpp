// Functions that are looked up by name.
#define CL_ENABLE_BETA_EXTENSIONS
#include "session.hpp"

#include <CL/cl_ext.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "layer/hooks/extension_signatures.hpp"

namespace {

template <class Function>
Function look_up(const Session& session, const char* name) {
  return reinterpret_cast<Function>(
      clGetExtensionFunctionAddressForPlatform(session.platform, name));
}

#define EXTENSION(name) look_up<name##_fn>(session, #name)
// For those that Debian 12's headers give no type.
#define NEWER(name) look_up<clleak::layer::signatures::name>(session, #name)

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

// For the fake driver, which ends the process in a wait that would never return.
SCENARIO(blocking_free) {
  const Session session;
  void* memory = EXTENSION(clHostMemAllocINTEL)(session.context, nullptr, 100, 0, nullptr);
  const Gate gate(session);
  gate.block(session.queue);
  ok(EXTENSION(clEnqueueMemFillINTEL)(session.queue, memory, "", 1, 4, 0, nullptr, nullptr));
  ok(EXTENSION(clMemBlockingFreeINTEL)(session.context, memory));  // at: blocking free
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

// For the fake driver, as are all that follow. The unseen buffer most likely gets a dead one's
// address.
SCENARIO(unknown_extension) {
  const Session session;
  const char* name = arguments().at(0).c_str();
  void* function = look_up<void*>(session, name);
  if (has_argument("clCreateBufferFAKE")) {
    ok(clReleaseMemObject(session.buffer(64)));
    const auto create = reinterpret_cast<decltype(&clCreateBuffer)>(function);
    ok(clReleaseMemObject(create(session.context, 0, 64, nullptr, nullptr)));
  } else if (has_argument("clEnqueueMarkerFAKE")) {
    ok(reinterpret_cast<decltype(&clEnqueueMarkerWithWaitList)>(function)(session.queue, 0, nullptr,
                                                                          nullptr));
  } else if (has_argument("clEnqueueManyArgumentsFAKE")) {
    const auto call = [&](auto... values) {
      return reinterpret_cast<cl_int (*)(decltype(values)...)>(function)(values...);
    };
    ok(call(1, 2, 3, 4, 5.0, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15.0F, 16, 17, 18));
  }
}

SCENARIO(looked_up_only) {
  const Session session;
  for (int i = 0; i < 1000; ++i) {
    const std::string name = "clCreateNumberedFAKE" + std::to_string(i % number("names", 2));
    expect(look_up<void*>(session, name.c_str()) != nullptr, "the function");
  }
  cl_mem buffer = session.buffer(64);
  ok(clReleaseMemObject(buffer));
  if (!fixed()) clReleaseMemObject(buffer);  // at: still checked
}

// A forked child has no ledger until it creates or enqueues, and looks up that many names first.
SCENARIO(look_up_in_child) {
  const Session session;
  const int names = number("names", 1);
  const pid_t child = ::fork();
  if (child != 0) return expect(::waitpid(child, nullptr, 0) == child, "the child");
  for (int i = 0; i < names; ++i)
    look_up<void*>(session, ("clCreateNumberedFAKE" + std::to_string(i)).c_str());
  ok(clReleaseMemObject(session.buffer(64)));
  std::exit(0);
}

SCENARIO(vendor_extensions) {
  const Session session;
  cl_context context = session.context;
  std::array<char, 48> host{};
  std::vector<cl_mem> imported;
  for (const size_t bytes : {host.size(), SIZE_MAX})
    imported.push_back(NEWER(clImportMemoryARM)(context, 0, nullptr, host.data(), bytes, nullptr));
  const auto create = NEWER(clCreateAcceleratorINTEL);
  cl_accelerator_intel accelerator = create(context, 0, 0, nullptr, nullptr);  // at: accelerator
  ok(NEWER(clRetainAcceleratorINTEL)(accelerator));
  ok(NEWER(clReleaseAcceleratorINTEL)(accelerator));
  cl_program program = NEWER(clCreateProgramWithDefinedBuiltInKernelsEXP)(
      context, 1, &session.device, 0, nullptr, nullptr, nullptr, nullptr, nullptr);
  void* shared = NEWER(clSVMAllocARM)(context, 0, 96, 0);
  ok(NEWER(clEnqueueSVMMemFillARM)(session.queue, shared, "", 1, 96, 0, nullptr, nullptr));
  // This blocks, and is the only wait for the fill.
  const auto read = NEWER(clEnqueueReadHostPipeINTEL);
  cl_event done = nullptr;
  ok(read(session.queue, program, "pipe", CL_TRUE, host.data(), 4, 0, nullptr, &done));  // at: pipe
  if (!fixed()) return;
  ok(clReleaseEvent(done));
  NEWER(clSVMFreeARM)(context, shared);
  ok(clReleaseProgram(program));
  ok(NEWER(clReleaseAcceleratorINTEL)(accelerator));
  for (cl_mem buffer : imported) ok(clReleaseMemObject(buffer));
}

// The argument is first a buffer that is then released, which the address must replace.
SCENARIO(device_address) {
  const Session session;
  const auto address_of = [](cl_mem buffer) {
    cl_ulong address = 0;
    ok(clGetMemObjectInfo(buffer, clleak::layer::extension::memory_device_address, sizeof address,
                          &address, nullptr));
    return address;
  };
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  cl_mem earlier = session.buffer(64);
  cl_mem named = session.buffer(256);
  cl_mem twin = session.buffer(256);  // the fake driver gives equal sizes equal addresses
  ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &earlier));
  if (has_argument("on-two-devices")) address_of(twin);
  const cl_ulong offset = has_argument("past-the-end") ? 256 : 255;
  ok(NEWER(clSetKernelArgDevicePointerEXT)(kernel, 0, address_of(named) + offset));
  ok(clReleaseMemObject(earlier));
  if (!fixed()) ok(clReleaseMemObject(named));
  const auto launch = clEnqueueNDRangeKernel;
  const size_t one = 1;
  ok(launch(session.queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr));  // at: address
  ok(clFinish(session.queue));
  if (fixed()) ok(clReleaseMemObject(named));
  ok(clReleaseMemObject(twin));
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}
