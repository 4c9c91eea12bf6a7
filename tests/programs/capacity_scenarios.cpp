// More of everything than a ledger that cannot grow has room for. For the fake driver, with
// --on-misuse block.
#include <deque>
#include <functional>
#include <iostream>

#include "session.hpp"

namespace {

// Calls `work` along one of 2 ^ bits different paths.
template <int bits>
void along(unsigned path, const std::function<void()>& work) {
  if constexpr (bits == 0) {
    work();
  } else {
    if (path % 2 == 0) return along<bits - 1>(path / 2, work);
    along<bits - 1>(path / 2, work);
  }
}

void misuse_in_many_ways(const Session& session) {
  for (unsigned way = 0; way < 80 * 80; ++way) {
    cl_mem buffer = nullptr;
    along<7>(way / 80, [&] { buffer = session.buffer(8); });
    along<7>(way % 80, [&] { ok(clReleaseMemObject(buffer)); });
    expect(clReleaseMemObject(buffer) != CL_SUCCESS, "a refusal");
  }
}

void name_many_kernels(const Session& session) {
  cl_program program = session.program();
  for (int i = 0; i < 300; ++i) {
    ok(clReleaseKernel(
        clCreateKernel(program, (std::string(1000, 'k') + std::to_string(i)).c_str(), nullptr)));
  }
  ok(clReleaseProgram(program));
}

void gate_many_queues(const Session& session) {
  std::deque<Gate> gates;
  std::vector<cl_command_queue> queues(300);
  for (int i = 0; i < 60; ++i) gates.emplace_back(session);
  for (cl_command_queue& queue : queues) {
    queue = clCreateCommandQueue(session.context, session.device, 0, nullptr);
    for (const Gate& gate : gates) gate.block(queue);
  }
  for (const Gate& gate : gates) gate.open();
  for (cl_command_queue queue : queues) {
    ok(clFinish(queue));
    ok(clReleaseCommandQueue(queue));
  }
}

}  // namespace

SCENARIO(overflow_every_table) {
  const Session session;
  misuse_in_many_ways(session);
  name_many_kernels(session);
  gate_many_queues(session);
  std::vector<cl_mem> buffers(10'000);
  for (unsigned i = 0; i < buffers.size(); ++i) {
    along<14>(i, [&] { buffers[i] = session.buffer(8); });
  }
  for (cl_mem buffer : buffers) ok(clReleaseMemObject(buffer));
  std::cout << "unharmed\n";
}

SCENARIO(retain_from_many_places) {
  const Session session;
  cl_mem buffer = session.buffer(8);
  for (unsigned path = 0; path < 2000; ++path) {
    along<11>(path, [&] { ok(clRetainMemObject(buffer)); });
    ok(clReleaseMemObject(buffer));
  }
}
