// Faults whose OpenCL call is in code that the user does not write line by line: a library, a
// system header, or a macro.
#include "session.hpp"

cl_mem library_buffer(cl_context context);
cl_mem header_buffer(cl_context context);

namespace {

void leak_for_macro(const Session& session) {
  clCreateBuffer(session.context, 0, 64, nullptr, nullptr);  // at: leak
}

#define STAGE(name) \
  void name(const Session& session) { leak_for_macro(session); }
// clang-format off
STAGE(first_stage) STAGE(second_stage) STAGE(third_stage)
    // clang-format on

    template <class Value>
    void leak_one_of(const Session& session) {
  clCreateBuffer(session.context, 0, sizeof(Value), nullptr, nullptr);  // at: template
}

}  // namespace

SCENARIO(library_leaks) {
  const Session session;
  for (int i = 0; i < 3; ++i) library_buffer(session.context);  // at: thrice
  library_buffer(session.context);                              // at: once
}

// Neither line has enough by itself.
SCENARIO(library_hoards) {
  const Session session;
  std::vector<cl_mem> hoard;
  for (int i = 0; i < number("passes", 0); ++i) {
    hoard.push_back(library_buffer(session.context));  // at: left
    hoard.push_back(library_buffer(session.context));  // at: right
    session.fill();
    ok(clFinish(session.queue));
  }
  for (cl_mem buffer : hoard) ok(clReleaseMemObject(buffer));
}

SCENARIO(header_leaks) {
  const Session session;
  header_buffer(session.context);  // at: caller
}

SCENARIO(macro_callers) {
  const Session session;
  for (const auto stage : {first_stage, second_stage, third_stage}) stage(session);
}

SCENARIO(template_leaks) {
  const Session session;
  leak_one_of<char>(session);
  leak_one_of<std::array<int, 2>>(session);
}

SCENARIO(lambda_calls_lambda) {
  const Session session;
  const auto inner = [&] { leak_for_macro(session); };  // at: inner
  const auto outer = [&] { inner(); };                  // at: outer
  outer();
}

SCENARIO(one_of_many) {
  const Session session;
  for (int job = 0; job < 1000; ++job) {
    cl_mem buffer = session.buffer(64);
    session.fill();
    ok(clFinish(session.queue));
    if (job != 737) ok(clReleaseMemObject(buffer));
  }
}

SCENARIO(finds_no_device) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS) return;
  expect(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, nullptr) != CL_SUCCESS,
         "no accelerator");
  if (has_argument("falls-back")) const Session session;
}
