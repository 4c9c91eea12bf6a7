// Programs on the stub driver.
#include <array>
#include <cerrno>
#include <cstring>
#include <iostream>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "scenario.hpp"
#include "stub_driver.hpp"

namespace {

using stub::state;

struct Session {
  explicit Session(cl_command_queue_properties properties = 0)
      : cl(stub::start_layer(has_argument("new-entry-point"))),
        context(cl.clCreateContextFromType(nullptr, 0, nullptr, nullptr, nullptr)),
        queue(cl.clCreateCommandQueue(context, nullptr, properties, nullptr)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    cl.clReleaseCommandQueue(queue);
    cl.clReleaseContext(context);
  }

  template <class Argument>
  Argument plausible() {
    if constexpr (std::is_same_v<Argument, cl_context>) return context;
    if constexpr (std::is_same_v<Argument, cl_command_queue>) return queue;
    if constexpr (std::is_same_v<Argument, cl_event*>) return wants_events ? &event : nullptr;
    if constexpr (std::is_same_v<Argument, cl_bool>) return flag;
    return Argument{};
  }

  template <class Result, class... Arguments>
  Result call(Result (*function)(Arguments...)) {
    return function(plausible<Arguments>()...);
  }

  [[nodiscard]] cl_event task(cl_command_queue on, cl_event after = nullptr) const {
    cl_event done = nullptr;
    cl.clEnqueueTask(on, nullptr, after != nullptr ? 1 : 0, &after, &done);
    return done;
  }

  // Retains the object, then releases it for good.
  template <class Object>
  void drop(Object object) {
    const auto with = [&](auto retain, auto release) {
      retain(object);
      release(object);
      release(object);
    };
    if constexpr (std::is_same_v<Object, cl_context>) with(cl.clRetainContext, cl.clReleaseContext);
    if constexpr (std::is_same_v<Object, cl_command_queue>)
      with(cl.clRetainCommandQueue, cl.clReleaseCommandQueue);
    if constexpr (std::is_same_v<Object, cl_mem>) with(cl.clRetainMemObject, cl.clReleaseMemObject);
    if constexpr (std::is_same_v<Object, cl_sampler>) with(cl.clRetainSampler, cl.clReleaseSampler);
    if constexpr (std::is_same_v<Object, cl_program>) with(cl.clRetainProgram, cl.clReleaseProgram);
    if constexpr (std::is_same_v<Object, cl_kernel>) with(cl.clRetainKernel, cl.clReleaseKernel);
    if constexpr (std::is_same_v<Object, cl_event>) with(cl.clRetainEvent, cl.clReleaseEvent);
    if constexpr (std::is_same_v<Object, void*>) cl.clSVMFree(context, object);
  }

  cl_icd_dispatch cl;
  cl_context context;
  cl_command_queue queue;
  cl_event event = nullptr;
  bool wants_events = false;
  cl_bool flag = CL_FALSE;  // also every count, so lists stay null
};

}  // namespace

SCENARIO(every_create) {
  Session session;
  const cl_icd_dispatch& cl = session.cl;
  const bool fixed = has_argument("fixed");
  const auto create = [&](auto function) {
    const auto made = session.call(function);
    if (fixed) session.drop(made);
  };
#define CREATE(function) create(cl.function);
  STUB_CREATORS(CREATE)

  // The third entry has rubbish, and no count is asked for.
  std::array<cl_kernel, 3> kernels{nullptr, nullptr, static_cast<cl_kernel>(stub::new_handle())};
  std::array<cl_device_id, 4> devices{};
  cl_uint count = 0;
  cl.clCreateKernelsInProgram(nullptr, 0, nullptr, &count);
  cl.clCreateKernelsInProgram(nullptr, 3, kernels.data(), nullptr);
  cl.clCreateSubDevices(nullptr, nullptr, 2, devices.data(), nullptr);
  cl.clCreateSubDevicesEXT(nullptr, nullptr, 2, &devices[2], &count);
  for (std::size_t i = 0; i < 2 && fixed; ++i) {
    session.drop(kernels[i]);
    cl.clRetainDeviceEXT(devices[i]);
    cl.clReleaseDevice(devices[i]);
    cl.clReleaseDevice(devices[i]);
    cl.clRetainDevice(devices[2 + i]);
    cl.clReleaseDeviceEXT(devices[2 + i]);
    cl.clReleaseDeviceEXT(devices[2 + i]);
  }
}

SCENARIO(every_enqueue) {
  Session session;
  session.wants_events = has_argument("events");
  if (has_argument("refused")) state.result = CL_OUT_OF_RESOURCES;
#define ENQUEUE(function) session.call(session.cl.function);
  STUB_ENQUEUES(ENQUEUE)
  state.result = CL_SUCCESS;
  expect(session.wants_events || state.live_events == 0, "the layer to release its own events");
  if (has_argument("finished")) session.cl.clFinish(session.queue);
}

// Two commands whose callbacks never come, then the call that the argument names.
SCENARIO(covered_by) {
  Session session;
  const cl_icd_dispatch& cl = session.cl;
  cl.clReleaseEvent(session.task(session.queue));
  cl_event last = session.task(session.queue);
  cl_command_queue other = session.call(cl.clCreateCommandQueue);
  const auto ask_status = [&](cl_int status) {
    state.event_status = status;
    cl.clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  };

  session.flag = CL_TRUE;
  if (has_argument("finish")) cl.clFinish(session.queue);
  if (has_argument("wait")) cl.clWaitForEvents(1, &last);
  if (has_argument("read")) session.call(cl.clEnqueueReadBuffer);
  if (has_argument("map")) session.call(cl.clEnqueueMapImage);
  if (has_argument("svm-copy")) session.call(cl.clEnqueueSVMMemcpy);
  if (has_argument("write")) session.call(cl.clEnqueueWriteBuffer);
  if (has_argument("status-complete")) ask_status(CL_COMPLETE);
  if (has_argument("status-running")) ask_status(CL_RUNNING);
  if (has_argument("own-callback")) {
    cl.clSetEventCallback(
        last, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr);
    stub::Callback(state.callbacks.back()).fire();
  }
  if (has_argument("dependent-queue") || has_argument("fenced-queue")) cl.clFlush(session.queue);
  if (has_argument("dependent-queue")) cl.clReleaseEvent(session.task(other, last));
  if (has_argument("fenced-queue")) cl.clEnqueueWaitForEvents(other, 1, &last);
  if (has_argument("wait-out-of-order")) {
    cl.clSetCommandQueueProperty(session.queue, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_TRUE,
                                 nullptr);
    session.call(cl.clEnqueueReadBuffer);
  }
  cl.clFinish(other);
  cl.clReleaseEvent(last);
  cl.clReleaseCommandQueue(other);
}

// As on Intel's CPU runtime, where they return with nothing finished.
SCENARIO(blocking_writes) {
  Session session;
  session.flag = CL_TRUE;
  for (int i = 0; i < 12'000; ++i) session.call(session.cl.clEnqueueWriteBuffer);
}

SCENARIO(refused_counts) {
  Session session;
  cl_mem kept = session.call(session.cl.clCreateBuffer);
  cl_sampler dropped = session.call(session.cl.clCreateSampler);
  state.result = CL_OUT_OF_RESOURCES;
  session.cl.clReleaseMemObject(kept);
  session.cl.clRetainSampler(dropped);
  state.result = CL_SUCCESS;
  session.cl.clReleaseSampler(dropped);
}

SCENARIO(refused_callback) {
  stub::driver().clSetEventCallback = [](cl_event, cl_int, auto, void*) {
    return CL_OUT_OF_HOST_MEMORY;
  };
  // The layer sets callbacks only on a driver that it knows.
  stub::driver().clGetDeviceInfo = [](cl_device_id, cl_device_info name, size_t, void* value,
                                      size_t*) {
    if (name == CL_DEVICE_PLATFORM) *static_cast<void**>(value) = stub::new_handle();
    return CL_SUCCESS;
  };
  stub::driver().clGetPlatformInfo = [](cl_platform_id, cl_platform_info, size_t room, void* value,
                                        size_t*) {
    std::strncpy(static_cast<char*>(value), "clvk", room);
    return CL_SUCCESS;
  };
  Session session;
  for (int i = 0; i < 1025; ++i) session.call(session.cl.clEnqueueTask);
  session.cl.clFinish(session.queue);
}

// Created twice and released once.
SCENARIO(default_device_queue) {
  const Session session;
  state.next_handle = stub::new_handle();
  const std::array<cl_queue_properties, 3> properties = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
  cl_command_queue queue = nullptr;
  for (int i = 0; i < 2; ++i) {
    queue = session.cl.clCreateCommandQueueWithProperties(session.context, nullptr,
                                                          properties.data(), nullptr);
  }
  session.cl.clReleaseCommandQueue(queue);
}

SCENARIO(context_on_sub_devices) {
  const Session session;
  std::array<cl_device_id, 2> devices{};
  session.cl.clCreateSubDevices(nullptr, nullptr, 2, devices.data(), nullptr);
  session.cl.clCreateContext(nullptr, 2, devices.data(), nullptr, nullptr, nullptr);
  for (cl_device_id device : devices) session.cl.clReleaseDevice(device);
}

// The link fails, yet yields a program, which its callback gets before the call returns.
SCENARIO(failed_link) {
  stub::driver().clLinkProgram = [](cl_context, cl_uint, auto*, const char*, cl_uint, auto*,
                                    auto notify, void* data, cl_int* status) {
    auto* program = static_cast<cl_program>(stub::new_handle());
    notify(program, data);
    *status = CL_LINK_PROGRAM_FAILURE;
    return program;
  };
  Session session;
  const auto notify = [](cl_program program, void* data) {
    if (has_argument("fixed")) static_cast<Session*>(data)->cl.clReleaseProgram(program);
  };
  cl_int status = 0;
  session.cl.clLinkProgram(session.context, 0, nullptr, "", 0, nullptr, notify, &session, &status);
}

// As from an extension function, which goes straight to the driver.
SCENARIO(unseen_queue) {
  const Session session;
  session.cl.clReleaseEvent(session.task(static_cast<cl_command_queue>(stub::new_handle())));
}

SCENARIO(throw_through_the_layer) {
  stub::driver().clCreateBuffer = [](auto...) -> cl_mem {
    throw std::runtime_error("from a create");
  };
  stub::driver().clFinish = [](cl_command_queue) -> cl_int {
    throw std::runtime_error("from a wait");
  };
  stub::driver().clEnqueueTask = [](auto...) -> cl_int {
    throw std::runtime_error("from an enqueue");
  };
  Session session;
  const auto attempt = [&](auto function) {
    try {
      session.call(function);
    } catch (const std::runtime_error& error) {
      std::cout << "caught " << error.what() << '\n';
    }
  };
  attempt(session.cl.clCreateBuffer);
  attempt(session.cl.clFinish);
  attempt(session.cl.clEnqueueTask);

  errno = EDOM;
  session.drop(session.call(session.cl.clCreateSampler));
  std::cout << "errno " << errno << '\n';
}

// A user event is released with a command still waiting for it, and the driver gives its address to
// the next one. To set that one's status does nothing for the command.
SCENARIO(user_event_at_old_address) {
  const Session session;
  const cl_icd_dispatch& cl = session.cl;
  cl_event lost = cl.clCreateUserEvent(session.context, nullptr);  // at: lost user event
  cl.clEnqueueTask(session.queue, nullptr, 1, &lost, nullptr);
  cl.clReleaseEvent(lost);
  state.next_handle = lost;
  cl_event next = cl.clCreateUserEvent(session.context, nullptr);
  cl.clSetUserEventStatus(next, CL_COMPLETE);
  cl.clReleaseEvent(next);
}

// A finalizer releases two handles that were both released before. Unless "fresh" is given, the
// second buffer has the first one's address, and is alive at the time.
SCENARIO(finalizer_releases_again) {
  const Session session;
  const cl_icd_dispatch& cl = session.cl;
  cl_mem first = cl.clCreateBuffer(session.context, 0, 8, nullptr, nullptr);
  cl.clReleaseMemObject(first);  // at: explicit
  if (!has_argument("fresh")) state.next_handle = first;
  cl_mem second = cl.clCreateBuffer(session.context, 0, 8, nullptr, nullptr);
  state.next_handle = nullptr;
  for (cl_mem garbage : {first, second}) cl.clReleaseMemObject(garbage);  // at: finalizer
}

// While the driver is still releasing a kernel, it gives the address to a new one, as it could in
// another thread. The old one has a dead argument, and so has the new one with `dead-argument`.
SCENARIO(kernel_at_old_address) {
  static const Session* session = nullptr;
  const auto set_dead_argument = [](cl_kernel kernel) {
    cl_mem buffer = session->cl.clCreateBuffer(session->context, 0, 8, nullptr, nullptr);
    session->cl.clSetKernelArg(kernel, 0, sizeof(void*), &buffer);
    session->cl.clReleaseMemObject(buffer);
  };
  static void (*prepare_new_kernel)(cl_kernel) = nullptr;
  if (has_argument("dead-argument")) prepare_new_kernel = set_dead_argument;
  stub::driver().clSetKernelArg = [](auto...) { return CL_SUCCESS; };
  stub::driver().clReleaseKernel = [](cl_kernel kernel) {
    static bool is_reused = false;
    if (std::exchange(is_reused, true)) return CL_SUCCESS;
    state.next_handle = kernel;
    session->cl.clCreateKernel(nullptr, "new", nullptr);
    state.next_handle = nullptr;
    if (prepare_new_kernel != nullptr) prepare_new_kernel(kernel);
    return CL_SUCCESS;
  };
  const Session own;
  session = &own;
  cl_kernel kernel = own.cl.clCreateKernel(nullptr, "old", nullptr);
  set_dead_argument(kernel);
  own.cl.clReleaseKernel(kernel);
  own.cl.clEnqueueTask(own.queue, kernel, 0, nullptr, nullptr);
  own.cl.clFinish(own.queue);
  own.cl.clReleaseKernel(kernel);
  session = nullptr;
}
