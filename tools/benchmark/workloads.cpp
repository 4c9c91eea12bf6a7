// workloads NAME COUNT [THREADS [OLDER]]: runs one loop beside that many older buffers, and prints
// its seconds and the resident bytes after it.
#include <unistd.h>

#include <array>
#include <barrier>
#include <chrono>
#include <clleak/scope.hpp>
#include <deque>
#include <fstream>
#include <functional>
#include <map>
#include <thread>

#include "../demos/demo.hpp"
#include "kernels/empty.hpp"

namespace {

constexpr size_t large_bytes = 64 << 10;

// Each thread has its own.
struct Objects {
  cl::Device device = demo::pick_device();
  cl::Context context{device};
  cl::CommandQueue queue{context, device};
  cl::Buffer buffer{context, CL_MEM_READ_WRITE, 64};
  cl::Buffer large{context, CL_MEM_READ_WRITE, large_bytes};
  cl::Kernel kernel{demo::build(context, kernels::empty), "empty"};
  std::vector<char> heap = std::vector<char>(64);
};

// Some layers crash if they get no place for the status.
cl_mem new_buffer(const Objects& objects) {
  cl_int status = 0;
  return clCreateBuffer(objects.context(), CL_MEM_READ_WRITE, 64, nullptr, &status);
}

void launch(const Objects& objects, long step, cl_event* done) {
  const size_t one = 1;
  clEnqueueNDRangeKernel(objects.queue(), objects.kernel(), 1, nullptr, &one, &one, 0, nullptr,
                         done);
  if (step % 256 == 255) clFinish(objects.queue());
}

// A non-blocking write, or a fill, which costs the layer the same apart from the check of host
// memory.
template <size_t bytes, bool is_write, bool is_from_heap = false>
void send(const Objects& objects, long step) {
  static const std::array<char, bytes> source{};
  if constexpr (is_write) {
    clEnqueueWriteBuffer(objects.queue(), objects.large(), CL_FALSE, 0, bytes,
                         is_from_heap ? objects.heap.data() : source.data(), 0, nullptr, nullptr);
  } else {
    clEnqueueFillBuffer(objects.queue(), objects.large(), "", 1, 0, bytes, 0, nullptr, nullptr);
  }
  if (step % 256 == 255) clFinish(objects.queue());
}

using Step = void (*)(const Objects&, long);

const std::map<std::string, Step> workloads = {
    {"retain",
     [](const Objects& objects, long) {
       clRetainMemObject(objects.buffer());
       clReleaseMemObject(objects.buffer());
     }},
    {"create", [](const Objects& objects, long) { clReleaseMemObject(new_buffer(objects)); }},
    {"kernel", [](const Objects& objects, long step) { launch(objects, step, nullptr); }},
    {"event",
     [](const Objects& objects, long step) {
       cl_event done = nullptr;
       clSetKernelArg(objects.kernel(), 0, sizeof(cl_mem), &objects.buffer());
       launch(objects, step, &done);
       clReleaseEvent(done);
     }},
    {"fill", send<64, false>},
    {"write", send<64, true>},
    {"heap-write", send<64, true, true>},
    {"large-write", send<large_bytes, true>},
    {"scope",
     [](const Objects& objects, long) {
       const clleak::LeakScope scope;
       clReleaseMemObject(new_buffer(objects));
     }},
    {"leak", [](const Objects& objects, long) { new_buffer(objects); }},
    {"keep",
     [](const Objects& objects, long step) {
       static std::deque<std::vector<char>> results;
       results.emplace_back(large_bytes, 1);  // the line that a heap profiler should name
       launch(objects, step, nullptr);
     }},
    {"leak-user-events",
     [](const Objects& objects, long) {
       cl_int status = 0;
       clCreateUserEvent(objects.context(), &status);
     }},
};

// With the step, main's few and the C library's, the stack is 17 frames deep.
template <int frames>
__attribute__((noinline)) void run_deep(Step step, const Objects& objects, long count) {
  if constexpr (frames > 1) {
    run_deep<frames - 1>(step, objects, count);
  } else {
    for (long i = 0; i < count; ++i) step(objects, i);
  }
}

long resident_bytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * ::getpagesize();
}

void measure(Step step, long count, int threads, int older) {
  std::deque<Objects> objects(threads);
  for (Objects& own : objects) {  // the first launch compiles the kernel
    own.kernel.setArg(0, own.buffer);
    launch(own, 255, nullptr);
  }
  std::vector<cl::Buffer> older_buffers(older);
  for (cl::Buffer& buffer : older_buffers) buffer = new_buffer(objects.front());
  std::barrier together(threads);
  const auto work = [&](const Objects& own) {
    together.arrive_and_wait();
    run_deep<10>(step, own, count);
    own.queue.finish();
  };
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> others;
    for (int i = 1; i < threads; ++i) others.emplace_back(work, std::cref(objects[i]));
    work(objects.front());
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::cout << seconds.count() << ' ' << resident_bytes() << std::endl;
}

}  // namespace

int main(int argc, char** argv) {
  return demo::run([&] {
    if (argc < 3 || !workloads.contains(argv[1]))
      throw std::invalid_argument("usage: workloads NAME COUNT [THREADS [OLDER]]");
    measure(workloads.at(argv[1]), std::stol(argv[2]), argc > 3 ? std::stoi(argv[3]) : 1,
            argc > 4 ? std::stoi(argv[4]) : 0);
  });
}
