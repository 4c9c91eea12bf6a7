// The process's own memory, for --heap.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <list>
#include <new>
#include <random>
#include <span>
#include <thread>
#include <utility>

#include "session.hpp"

namespace {

constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
constexpr int writable = PROT_READ | PROT_WRITE;

size_t bytes_each_frame() { return static_cast<size_t>(number("bytes", 32 << 10)); }

// Each frame has one command, and waits for it.
void each_frame(const Session& session, const std::function<void(int)>& work, int frames = 1000) {
  frames = number("frames", frames);
  for (int frame = 0; frame < frames; ++frame) {
    work(frame);
    session.fill();
    ok(clFinish(session.queue));
  }
  if (has_argument("meet")) meet_test("at the end");
  if (has_argument("kill")) static_cast<void>(std::raise(SIGKILL));
}

struct Allocator {
  void* (*allocate)(size_t);
  void (*free)(void*, size_t) = [](void* block, size_t) { std::free(block); };
};

void unmap_block(void* block, size_t bytes) { munmap(block, bytes); }

void* by_posix_memalign(size_t bytes) {
  void* block = nullptr;
  return posix_memalign(&block, 256, bytes) == 0 ? block : nullptr;  // at: posix_memalign
}

void* by_mprotect(size_t bytes) {
  void* block = mmap(nullptr, bytes, PROT_NONE, anonymous, -1, 0);
  mprotect(block, bytes, writable);  // at: mprotect
  return block;
}

void* by_mremap(size_t bytes) {
  void* block = mmap(nullptr, 1, writable, anonymous, -1, 0);
  return mremap(block, 1, bytes, MREMAP_MAYMOVE);  // at: mremap
}

Allocator chosen_allocator() {
  constexpr std::align_val_t page{4096};
  // clang-format off
  const std::map<std::string, Allocator> all = {
      {"malloc", {[](size_t bytes) { return std::malloc(bytes); }}},  // at: malloc
      {"calloc", {[](size_t bytes) { return std::calloc(bytes, 1); }}},  // at: calloc
      {"realloc", {[](size_t bytes) { return std::realloc(std::malloc(1), bytes); }}},  // at: realloc
      {"aligned_alloc", {[](size_t bytes) { return std::aligned_alloc(64, bytes); }}},  // at: aligned_alloc
      {"memalign", {[](size_t bytes) { return memalign(64, bytes); }}},  // at: memalign
      {"posix_memalign", {by_posix_memalign}},
      {"new", {[](size_t bytes) -> void* { return new char[bytes]; },  // at: new
               [](void* block, size_t) { delete[] static_cast<char*>(block); }}},
      {"aligned_new", {[](size_t bytes) { return operator new(bytes, page, std::nothrow); },  // at: aligned_new
                       [](void* block, size_t) { operator delete(block, page); }}},
      {"mmap", {[](size_t bytes) { return mmap(nullptr, bytes, writable, anonymous, -1, 0); }, unmap_block}},  // at: mmap
      {"mprotect", {by_mprotect, unmap_block}},
      {"mremap", {by_mremap, unmap_block}}};
  // clang-format on
  for (const auto& [name, allocator] : all) {
    if (has_argument(name)) return allocator;
  }
  return all.at("malloc");
}

std::list<std::vector<char>>& kept_for_good() {
  static auto& kept = *new std::list<std::vector<char>>;
  return kept;
}

void keep_some() {
  kept_for_good().emplace_back(bytes_each_frame(), 1);  // at: keep
}

void* checked_allocation(size_t bytes) {
  void* block = std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return std::memset(block, 1, bytes);
}

// That call allocates while it holds the thread's own lock.
void ask_for_own_stack() {
  pthread_attr_t own;
  pthread_getattr_np(pthread_self(), &own);
  pthread_attr_destroy(&own);
}

void churn_heap(unsigned seed, const std::atomic<bool>& is_over) {
  std::mt19937 dice(seed);
  std::array<void*, 64> blocks{};
  while (!is_over) {
    void*& block = blocks.at(dice() % blocks.size());
    block = std::realloc(block, (size_t{1} << dice() % 18) + 1);
    if (dice() % 64 == 0) unmap_block(by_mremap(1 << 16), 1 << 16);
    if (dice() % 64 == 0) std::thread(ask_for_own_stack).join();
    try {
      if (dice() % 64 == 0) operator delete(operator new(SIZE_MAX / 2 - dice() % 2));
    } catch (const std::bad_alloc&) {
      if (void* library = dlopen("libanl.so.1", RTLD_NOW)) dlclose(library);
    }
  }
  std::ranges::for_each(blocks, std::free);
}

}  // namespace

// Frames "from" to "until" each keep a block, and all are freed at the end.
SCENARIO(keep_blocks) {
  const Session session;
  const Allocator allocator = chosen_allocator();
  const size_t bytes = bytes_each_frame();
  const auto pieces = static_cast<size_t>(number("pieces", 1));
  std::vector<void*> blocks(static_cast<size_t>(number("frames", 1000)) * pieces);
  const auto free_all = [&](std::span<void*> some) {
    for (void*& block : some) {
      if (block != nullptr) allocator.free(std::exchange(block, nullptr), bytes / pieces);
    }
  };
  each_frame(session, [&](int frame) {
    if (frame < number("from", 0) || frame >= number("until", INT32_MAX)) return;
    const std::span own = std::span(blocks).subspan(frame * pieces, pieces);
    for (void*& block : own)
      block = std::memset(allocator.allocate(bytes / pieces), 1, bytes / pieces);
    if (fixed()) free_all(own);
  });
  free_all(blocks);
}

SCENARIO(append_to_vector) {
  const Session session;
  std::vector<char> log;
  if (has_argument("reserved")) log.reserve(bytes_each_frame() * 3000);  // at: reserve
  each_frame(
      session,
      [&](int) {
        log.insert(log.end(), bytes_each_frame(), 1);  // at: append
      },
      3000);
}

SCENARIO(keep_through_wrapper) {
  const Session session;
  void* table = checked_allocation(1 << 20);
  std::vector<void*> results;
  each_frame(session, [&](int) {
    results.push_back(checked_allocation(bytes_each_frame()));  // at: result
  });
  std::ranges::for_each(results, std::free);
  std::free(table);
}

// The callback runs inside a call, or on a thread of the driver's.
SCENARIO(keep_in_callback) {
  const Session session;
  static std::atomic<int> calls;
  const char* source = "kernel void nothing() {}";
  each_frame(session, [&](int frame) {
    if (has_argument("build")) {
      cl_program program = clCreateProgramWithSource(session.context, 1, &source, nullptr, nullptr);
      ok(clBuildProgram(
          program, 0, nullptr, "", [](cl_program, void*) { keep_some(); }, nullptr));
      return ok(clReleaseProgram(program));
    }
    cl_event done = nullptr;
    session.fill(nullptr, &done);
    const auto keep = [](cl_event, cl_int, void*) {
      keep_some();
      ++calls;
      calls.notify_one();
    };
    ok(clSetEventCallback(done, CL_COMPLETE, keep, nullptr));
    ok(clWaitForEvents(1, &done));
    calls.wait(frame);
    ok(clReleaseEvent(done));
  });
}

SCENARIO(keep_on_own_thread) {
  const Session session;
  each_frame(session, [](int) { std::thread(keep_some).join(); });
}

// Each frame frees a block that it has kept for a while, but for its start. The next block is
// larger, and so does not fit into the hole.
SCENARIO(fragment_heap) {
  const Session session;
  std::vector<void*> starts;
  each_frame(session, [&](int frame) {
    void* block = checked_allocation((48 << 10) + static_cast<size_t>(frame) * 32);
    if (!starts.empty()) starts.back() = std::realloc(starts.back(), 1);
    starts.push_back(block);
  });
  std::ranges::for_each(starts, std::free);
}

// The program does nothing wrong, unless it is told to keep its "events" or "buffers".
SCENARIO(fill_each_frame) {
  const Session session;
  each_frame(session, [&](int) {
    cl_event done = nullptr;
    if (has_argument("events")) session.fill(nullptr, &done);
    if (has_argument("heap")) keep_some();
    if (!has_argument("buffers")) return;
    cl_mem buffer = session.buffer(bytes_each_frame());
    session.fill(buffer);
    if (fixed()) ok(clReleaseMemObject(buffer));
  });
}

// Parent and child do the same work, one after the other. Only the fake driver survives that.
SCENARIO(fill_again_in_child) {
  const Session session;
  each_frame(session, [](int) {});
  const pid_t child = fork();
  if (child == 0) {
    each_frame(Session(), [](int) {});
    _exit(0);
  }
  int status = 1;
  expect(waitpid(child, &status, 0) == child && status == 0, "a child that ends well");
}

SCENARIO(context_each_frame) {
  const Session session;
  for (int frame = 0; frame < 40; ++frame) {
    cl_context context = clCreateContext(  // at: each context
        nullptr, 1, &session.device, nullptr, nullptr, nullptr);
    if (!has_argument("keep")) ok(clReleaseContext(context));
  }
}

SCENARIO(only_set_arguments) {
  const Session session;
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  for (int i = 0; i < 4000; ++i)
    ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &session.scratch));  // at: argument
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}

// Threads allocate, map, throw and load a library, while the first one forks and calls OpenCL.
SCENARIO(stress_heap) {
  const Session session;
  std::atomic<bool> is_over = false;
  std::array threads = {std::thread(churn_heap, 1, std::cref(is_over)),
                        std::thread(churn_heap, 2, std::cref(is_over))};
  each_frame(
      session,
      [&](int frame) {
        if (frame % 10 != 0) return;
        const pid_t child = fork();
        if (child == 0) {
          for (int i = 0; i < 100; ++i) std::free(checked_allocation(1 << 16));
          if (frame % 20 == 0) execlp("true", "true", nullptr);
          _exit(0);
        }
        int status = 1;
        expect(waitpid(child, &status, 0) == child && status == 0, "a child that ends well");
      },
      200);
  is_over = true;
  for (std::thread& thread : threads) thread.join();
  std::cout << "done\n";
}

// It frees the memory of a "write", a "read", a "fill" or a "kernel". Unless that is "fixed", it
// needs the fake driver, which touches no memory.
SCENARIO(free_before_wait) {
  const Session session;
  const Allocator allocator = chosen_allocator();
  constexpr size_t bytes = 1024;
  void* host = std::memset(allocator.allocate(4 * bytes), 0, 4 * bytes);
  void* part = static_cast<char*>(host) + bytes;
  cl_mem over_host = clCreateBuffer(session.context, CL_MEM_USE_HOST_PTR, bytes, part, nullptr);
  if (has_argument("write")) {
    ok(clEnqueueWriteBuffer(  // at: write
        session.queue, session.scratch, CL_FALSE, 0, bytes, part, 0, nullptr, nullptr));
  } else if (has_argument("read")) {
    ok(clEnqueueReadBuffer(  // at: read
        session.queue, session.scratch, CL_FALSE, 0, bytes, part, 0, nullptr, nullptr));
  } else if (has_argument("fill")) {
    session.fill(over_host);
  } else if (has_argument("kernel")) {
    cl_program program = session.program();
    cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
    for (cl_uint i = 0; i < 3; ++i) ok(clSetKernelArg(kernel, i, sizeof(cl_mem), &over_host));
    const size_t items = 1;
    // The first launch has ended, and must not stand for the second.
    for (int i = 0; i < 2; ++i) {
      ok(clFinish(session.queue));
      ok(clEnqueueNDRangeKernel(  // at: kernel
          session.queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
    }
    ok(clReleaseKernel(kernel));
    ok(clReleaseProgram(program));
  }
  std::free(checked_allocation(16));
  if (has_argument("destructor")) {
    ok(clSetMemObjectDestructorCallback(
        over_host, [](cl_mem, void* own) { std::free(own); }, std::exchange(host, nullptr)));
  }
  ok(clReleaseMemObject(over_host));
  if (fixed()) ok(clFinish(session.queue));
  if (has_argument("mmap")) {
    munmap(host, 4 * bytes);  // at: early munmap
  } else if (has_argument("new")) {
    delete[] static_cast<char*>(host);  // at: early delete
  } else {
    std::free(host);  // at: early free
  }
  if (has_argument("crash")) std::abort();
  if (has_argument("program")) ok(clReleaseProgram(session.program()));
  ok(clFinish(session.queue));
}
