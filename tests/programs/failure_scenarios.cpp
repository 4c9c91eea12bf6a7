// Calls that the driver refuses.
#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "session.hpp"

namespace {

constexpr size_t million = 1'000'000;

cl_mem try_buffer(const Session& session, size_t bytes) {
  return clCreateBuffer(session.context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
}

// A kernel with a missing argument cannot be launched, on any driver.
cl_int try_launch(cl_command_queue queue, cl_kernel kernel) {
  const size_t one = 1;
  return clEnqueueNDRangeKernel(queue, kernel, 1, {}, &one, {}, 0, {}, {});  // at: failed launch
}

void set_arguments(cl_kernel kernel, cl_mem buffer, cl_uint count) {
  for (cl_uint i = 0; i < count; ++i) ok(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffer));
}

void test_the_device(const Session& session) {
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  cl_mem buffer = session.buffer(4096);
  set_arguments(kernel, buffer, fixed() ? 3 : 2);
  if (try_launch(session.queue, kernel) != CL_SUCCESS && !has_argument("handled")) return;
  if (has_argument("handled")) session.fill(buffer);
  ok(clFinish(session.queue));
  if (!has_argument("leak")) ok(clReleaseMemObject(buffer));
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}

void hold_and_ask(const Session& session, size_t millions, bool is_probe) {
  cl_mem model = try_buffer(session, millions * million);
  const size_t wanted = (is_probe ? 180 : 70) * million;
  // NOLINTNEXTLINE(bugprone-branch-clone): each is a line of its own
  if (is_probe && !has_argument("one-line")) {
    clCreateBuffer(session.context, 0, wanted, {}, {});
  } else {
    clCreateBuffer(session.context, 0, wanted, {}, {});
  }
  ok(clReleaseMemObject(model));
}

}  // namespace

// On a device of 200 million bytes, the last does not fit. The arguments say what the program
// does about that.
SCENARIO(working_set) {
  const Session session;
  cl_mem fields = try_buffer(session, 60 * million);  // at: fields
  std::vector<cl_mem> slices(4);
  for (cl_mem& slice : slices) slice = try_buffer(session, 10 * million);  // at: slices
  cl_mem setup = try_buffer(session, 35 * million);                        // at: setup
  if (fixed()) ok(clReleaseMemObject(std::exchange(setup, nullptr)));
  errno = EDOM;
  cl_mem matrix = try_buffer(session, 85 * million);  // at: matrix
  expect(errno == EDOM, "errno as it was");
  if (matrix == nullptr) {
    if (has_argument("meet")) meet_test("failed");
    if (has_argument("again"))
      expect(try_buffer(session, 90 * million) == nullptr, "no room");  // at: again
    if (has_argument("abort")) std::abort();
    if (!has_argument("recover")) std::exit(0);
  }
  session.fill(fields);
  ok(clFinish(session.queue));
  slices.insert(slices.end(), {fields, matrix != nullptr ? matrix : setup});
  for (cl_mem buffer : slices) ok(clReleaseMemObject(buffer));
}

// The leak is why memory runs out.
SCENARIO(leak_until_full) {
  const Session session;
  while (cl_mem frame = try_buffer(session, 4 * million)) {
    session.fill(frame);
    ok(clFinish(session.queue));
  }
}

SCENARIO(contexts_until_full) {
  const Session session;
  std::vector<cl_context> contexts;
  while (cl_context next = clCreateContext({}, 1, &session.device, {}, {}, {}))  // at: contexts
    contexts.push_back(next);
  for (cl_context context : contexts) ok(clReleaseContext(context));
}

SCENARIO(image_too_large) {
  const Session session;
  const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = shape.image_height = 8192;
  cl_int error = CL_SUCCESS;
  clCreateImage(session.context, CL_MEM_READ_WRITE, &format, &shape, nullptr, &error);
  expect(error == CL_MEM_OBJECT_ALLOCATION_FAILURE, "the driver's error code");
}

// clSVMAlloc has no error code.
SCENARIO(svm_does_not_fit) {
  const Session session;
  cl_mem other = try_buffer(session, 150 * million);
  const cl_svm_mem_flags flags = has_argument("fine-grain") ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
  const size_t bytes = number("millions", 100) * million;
  expect(clSVMAlloc(session.context, flags, bytes, 0) == nullptr, "no room");  // at: shared
  ok(clReleaseMemObject(other));
}

SCENARIO(above_largest_allocation) {
  const Session session;
  cl_ulong largest = 0;
  ok(clGetDeviceInfo(session.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, {}));
  clCreateBuffer(session.context, 0, largest * 1024, nullptr, nullptr);  // at: too large
}

SCENARIO(early_return) {
  const Session session;
  test_the_device(session);
  if (!has_argument("go-on")) return;
  session.fill();
  ok(clFinish(session.queue));
}

// Every tenth pass has a bad offset, and skips its release.
SCENARIO(skip_in_loop) {
  const Session session;
  for (int pass = 1; pass <= 95; ++pass) {
    cl_mem buffer = session.buffer(64);
    const size_t offset = pass % 10 == 0 ? 4096 : 0;
    cl_command_queue queue = session.queue;
    if (clEnqueueFillBuffer(queue, buffer, "", 1, offset, 4, 0, {}, {}) != 0)  // at: bad fill
      continue;
    ok(clFinish(session.queue));
    ok(clReleaseMemObject(buffer));
  }
}

SCENARIO(each_sort_of_failure) {
  const Session session;
  const char* source = "kernel void broken(";
  cl_program broken = clCreateProgramWithSource(session.context, 1, &source, nullptr, nullptr);
  clBuildProgram(broken, 0, nullptr, nullptr, nullptr, nullptr);  // at: build
  cl_program program = session.program();
  clCreateKernel(program, "missing", nullptr);  // at: create
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  for (int i = 0; i < 3; ++i) clSetKernelArg(kernel, 99, sizeof i, &i);  // at: argument
  try_launch(session.queue, kernel);
  const Gate gate(session);
  ok(clSetUserEventStatus(gate.event, -1));
  clWaitForEvents(1, &gate.event);  // at: wait
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
  ok(clReleaseProgram(broken));
}

SCENARIO(failed_queries) {
  const Session session;
  char answer = 0;
  expect(clGetMemObjectInfo(session.scratch, 0, 1, &answer, nullptr) != CL_SUCCESS, "a refusal");
  expect(clGetDeviceInfo(session.device, 0, 1, &answer, nullptr) != CL_SUCCESS, "a refusal");
  // PoCL 3.1 aborts if it finds no device here.
  if (!has_argument("custom-device")) return;
  const std::array<cl_context_properties, 3> list = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(session.platform), 0};
  expect(clCreateContextFromType(list.data(), CL_DEVICE_TYPE_CUSTOM, {}, {}, {}) == nullptr,
         "no device");
}

// A cached kernel outlives its context, and meets the next one.
SCENARIO(stale_context) {
  const Session session;
  const auto use = [&](cl_context context, cl_kernel& cached) {
    cl_command_queue queue = clCreateCommandQueue(context, session.device, 0, nullptr);
    if (cached == nullptr) {
      const char* source = "kernel void nothing() {}";
      cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
      ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
      cached = clCreateKernel(program, "nothing", nullptr);  // at: cached
      ok(clReleaseProgram(program));
    }
    try_launch(queue, cached);
    ok(clFinish(queue));
    if (fixed()) ok(clReleaseKernel(std::exchange(cached, nullptr)));
    ok(clReleaseCommandQueue(queue));
    ok(clReleaseContext(context));
  };
  cl_kernel cached = nullptr;
  use(clCreateContext({}, 1, &session.device, {}, {}, {}), cached);  // at: first context
  use(clCreateContext({}, 1, &session.device, {}, {}, {}), cached);  // at: second context
}

// A probe fails, and the program makes do with less. Later it asks for too much, and gives up.
// With "one-line" a loop makes both requests, and with "probes" many other paths fail in between.
SCENARIO(survive_a_probe) {
  const Session session;
  for (const bool is_probe : {true, false}) {
    hold_and_ask(session, is_probe ? 50 : 190, is_probe);
    if (!is_probe || !has_argument("probes")) continue;
    hold_and_ask(session, 51, true);
    hold_and_ask(session, 52, true);
    hold_and_ask(session, 53, true);
    hold_and_ask(session, 54, true);
    hold_and_ask(session, 55, true);
  }
}

// Buffers are released at once, but their commands never get to finish.
SCENARIO(fill_the_device_with_released) {
  const Session session;
  while (cl_mem frame = try_buffer(session, 4096)) {
    session.fill(frame);
    ok(clReleaseMemObject(frame));
  }
  ok(clFinish(session.queue));
}
