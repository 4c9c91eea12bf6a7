// Host memory that a command or a buffer needs. Most that have a fault are for the fake driver,
// which never touches that memory.
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <future>
#include <random>
#include <semaphore>
#include <thread>
#include <utility>

#include "session.hpp"

namespace {

using Block = std::array<char, 256>;

struct Transfers : Session {
  void write(const void* from, size_t bytes, cl_event* done = nullptr,
             cl_event after = nullptr) const {
    const cl_event* list = after != nullptr ? &after : nullptr;
    const cl_uint n = after != nullptr ? 1 : 0;
    ok(clEnqueueWriteBuffer(queue, scratch, 0, 0, bytes, from, n, list, done));  // at: write
  }

  void read(void* to, size_t bytes, cl_event* done = nullptr) const {
    ok(clEnqueueReadBuffer(queue, scratch, 0, 0, bytes, to, 0, {}, done));  // at: read
  }

  void finish() const { ok(clFinish(queue)); }

  [[nodiscard]] cl_mem over(void* host, size_t bytes) const {
    return clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, host, nullptr);
  }

  // Waits for the event on a second queue, and releases it.
  void wait_elsewhere(cl_event event) const {
    cl_command_queue other = new_queue();
    ok(clFlush(queue));
    ok(clEnqueueMarkerWithWaitList(other, 1, &event, nullptr));
    ok(clFinish(other));
    ok(clReleaseEvent(event));
    ok(clReleaseCommandQueue(other));
  }
};

void wait_for_callback(cl_event event) {
  static std::promise<void> called;
  const auto notify = [](cl_event, cl_int, void*) { called.set_value(); };
  ok(clSetEventCallback(event, CL_COMPLETE, notify, nullptr));
  called.get_future().wait();
}

// Gets proof that the command has finished, in the way that the argument names.
void prove(const Transfers& session, cl_event event) {
  int word = 0;
  cl_int status = CL_QUEUED;
  ok(clFlush(session.queue));
  if (has_argument("finish")) session.finish();
  if (has_argument("events")) ok(clWaitForEvents(1, &event));
  if (has_argument("callback")) wait_for_callback(event);
  if (has_argument("read"))
    ok(clEnqueueReadBuffer(session.queue, session.scratch, CL_TRUE, 0, 4, &word, 0, {}, {}));
  if (has_argument("write"))
    ok(clEnqueueWriteBuffer(session.queue, session.scratch, CL_TRUE, 0, 4, &word, 0, {}, {}));
  while (has_argument("poll") && status != CL_COMPLETE)
    ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  has_argument("elsewhere") ? session.wait_elsewhere(event) : ok(clReleaseEvent(event));
}

void send_header(cl_command_queue queue, cl_mem to, int job) {
  const std::array<int, 8> header = {job};
  const cl_bool blocks = fixed() ? CL_TRUE : CL_FALSE;
  ok(clEnqueueWriteBuffer(queue, to, blocks, 0, 32, &header, 0, {}, {}));  // at: local
}

void use_the_stack() {
  std::array<volatile char, 1024> bytes;
  for (volatile char& byte : bytes) byte = 0x55;
}

void transfer_at_random(const Transfers& session, int seed, int rounds) {
  std::mt19937 random(seed);
  cl_command_queue own = session.new_queue();
  Block staging{};
  std::counting_semaphore<> called(0);
  const auto notify = [](cl_event, cl_int, void* data) {
    static_cast<std::counting_semaphore<>*>(data)->release();
  };
  for (int round = 0; round < rounds; ++round) {
    const Gate gate(session);
    const bool is_gated = random() % 4 == 0;
    cl_event sent = nullptr;
    cl_event used = nullptr;
    if (!is_gated) staging.fill(static_cast<char>(round));
    session.write(&staging, sizeof staging, &sent, is_gated ? gate.event : nullptr);
    ok(clEnqueueMarkerWithWaitList(own, 1, &sent, &used));
    ok(clSetEventCallback(used, CL_COMPLETE, notify, &called));
    if (is_gated) staging.fill(static_cast<char>(round));
    gate.open();
    ok(clFlush(session.queue));
    ok(clFlush(own));
    const auto proof = random() % 4;
    if (proof == 0) called.acquire();
    if (proof == 1) ok(clFinish(own));
    if (proof > 1) ok(clWaitForEvents(1, proof == 2 ? &used : &sent));
    staging.fill(-1);
    if (proof != 0) called.acquire();
    ok(clReleaseEvent(sent));
    ok(clReleaseEvent(used));
  }
  ok(clReleaseCommandQueue(own));
}

}  // namespace

SCENARIO(write_from_local) {
  const Transfers session;
  send_header(session.queue, session.scratch, 42);
  use_the_stack();
  session.finish();
}

// The staging buffer is reused before the proof or, if fixed, after it.
SCENARIO(reuse_staging) {
  const Transfers session;
  static Block staging{};
  cl_event done = nullptr;
  session.write(staging.data(), staging.size(), &done);
  char& letter = staging.at(number("at", 0));
  if (!fixed()) ++letter;
  prove(session, done);
  if (fixed()) ++letter;
  session.finish();
}

SCENARIO(write_from_freed) {
  const Transfers session;
  if (has_argument("heap")) {
    session.write(std::vector<char>(256, 7).data(), 256);
  } else {
    void* page = ::mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (has_argument("never-there")) ::munmap(page, 4096);
    session.write(page, 256);
    if (has_argument("protected")) ::mprotect(page, 4096, PROT_NONE);
    if (has_argument("unmapped")) ::munmap(page, 4096);
  }
  session.finish();
}

// After all the writes, one source changes. With `repeats`, they all have that source.
SCENARIO(many_writes) {
  const Transfers session;
  std::vector<int> words(number("writes", 1000));
  const bool repeats = has_argument("repeats");
  for (const int& word : words) session.write(repeats ? words.data() : &word, sizeof word);
  if (fixed()) session.finish();
  ++words.at(number("at", 0));
  session.finish();
}

// The argument names a command that comes before the write, and has nothing to do with its source.
SCENARIO(write_after_unrelated) {
  const Transfers session;
  cl_command_queue queue = session.queue;
  struct {
    std::array<int, 100> below;
    Block source;
    std::array<int, 100> above;
  } host{};
  const bool fills = has_argument("svm-fill");
  const bool frees = has_argument("svm-free");
  void* svm = fills || frees ? clSVMAlloc(session.context, CL_MEM_READ_WRITE, 64, 0) : nullptr;
  if (fills) ok(clEnqueueSVMMemFill(queue, svm, "", 1, 64, 0, {}, {}));
  if (frees) ok(clEnqueueSVMFree(queue, 1, &svm, nullptr, nullptr, 0, {}, {}));
  const bool reads = has_argument("reads");
  for (std::size_t i = 0; reads && i < host.below.size(); ++i) {
    session.read(&host.below.at(i), sizeof(int));
    session.read(&host.above.at(i), sizeof(int));
  }
  const Gate gate(session);
  cl_command_queue other = session.new_queue();
  if (has_argument("gate-elsewhere")) {
    const Gate opened(session);
    opened.block(queue);
    opened.open();
    gate.block(other);
  }

  session.write(&host.source, sizeof host.source);
  if (fixed()) session.finish();
  host.source.fill(1);
  session.finish();
  gate.open();
  ok(clFinish(other));
  ok(clReleaseCommandQueue(other));
  if (fills) clSVMFree(session.context, svm);
}

// The source is on the stack, and so above the image's mapping. With `mapped` it is that mapping.
SCENARIO(write_beside_image_map) {
  const Transfers session;
  cl_command_queue queue = session.queue;
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_mem image = clCreateImage2D(session.context, 0, &format, 16, 16, 0, nullptr, nullptr);
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> region = {16, 16, 1};
  size_t pitch = 0;
  auto* mapped = static_cast<char*>(
      clEnqueueMapImage(queue, image, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, origin.data(),
                        region.data(), &pitch, nullptr, 0, {}, {}, nullptr));
  Block local{};
  char* source = has_argument("mapped") ? mapped + 15 * pitch : local.data();
  session.write(source, 64);
  ++*source;
  session.finish();
  ok(clEnqueueUnmapMemObject(queue, image, mapped, 0, {}, {}));
  session.finish();
  ok(clReleaseMemObject(image));
}

// A kernel gets a pointer to ordinary memory, and so may fill the source, unless it is `waited`
// for.
SCENARIO(write_after_kernel_with_pointer) {
  const Transfers session;
  static Block source{};
  cl_program program = session.program();
  cl_kernel kernel = clCreateKernel(program, "vector_add", nullptr);
  ok(clSetKernelArgSVMPointer(kernel, 0, &source));
  const size_t one = 1;
  ok(clEnqueueNDRangeKernel(session.queue, kernel, 1, nullptr, &one, &one, 0, {}, {}));
  if (has_argument("waited")) session.finish();
  session.write(&source, sizeof source);
  source.fill(1);
  session.finish();
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(program));
}

// Long batches come `before` the write, and `after` it. The source changes after a wait for another
// command, which proves nothing, or if fixed after the proof.
SCENARIO(write_among_long_batches) {
  const Transfers session;
  static Block source{};
  session.long_batch(number("before", 0));
  session.finish();
  cl_event earlier = nullptr;
  cl_event done = nullptr;
  session.fill(nullptr, &earlier);
  session.write(&source, sizeof source, &done);
  session.long_batch(number("after", 0));
  if (!has_argument("no-other-wait")) ok(clWaitForEvents(1, &earlier));
  ok(clReleaseEvent(earlier));
  if (!fixed()) source.fill(1);
  prove(session, done);
  source.fill(2);
  session.finish();
}

// The program lets go of the write's queue and event, and waits for the write on another queue.
SCENARIO(write_on_released_queue) {
  const Transfers session;
  static Block source{};
  cl_command_queue upload = session.new_queue();
  cl_event sent = nullptr;
  ok(clEnqueueWriteBuffer(upload, session.scratch, 0, 0, 64, &source, 0, {}, &sent));  // at: upload
  session.fill(sent);
  ok(clReleaseEvent(sent));
  ok(clReleaseCommandQueue(upload));
  if (fixed()) session.finish();
  source.fill(1);
  session.finish();
}

// Four rows of 8 bytes, which have no gaps in a slice of a 3D image, and do in an array of 1D ones.
SCENARIO(write_one_slice) {
  const Transfers session;
  static Block host{};
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape{};
  shape.image_type = has_argument("array") ? CL_MEM_OBJECT_IMAGE1D_ARRAY : CL_MEM_OBJECT_IMAGE3D;
  shape.image_width = 2;
  shape.image_height = shape.image_depth = shape.image_array_size = 4;
  cl_mem image = clCreateImage(session.context, 0, &format, &shape, nullptr, nullptr);
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> region = {2, 4, 1};
  ok(clEnqueueWriteImage(session.queue, image, 0, origin.data(), region.data(), 8, 32, &host, 0, {},
                         {}));
  ++host.at(number("at", 0));
  session.finish();
  ok(clReleaseMemObject(image));
}

// The result goes back into the source.
SCENARIO(round_trip) {
  const Transfers session;
  static Block data{};
  session.write(data.data(), data.size());
  if (!fixed()) data[0] = 1;
  ok(clEnqueueFillBuffer(session.queue, session.scratch, "x", 1, 0, 256, 0, {}, {}));
  session.read(data.data(), data.size());
  session.finish();
}

SCENARIO(double_buffering) {
  const Transfers session;
  static std::array<Block, 2> staging{};
  std::array<cl_event, 2> sent{};
  for (std::size_t frame = 0; frame < 20; ++frame) {
    cl_event& own = sent.at(frame % 2);
    if (own != nullptr) {
      if (fixed()) ok(clWaitForEvents(1, &own));
      ok(clReleaseEvent(own));
    }
    staging.at(frame % 2).fill(static_cast<char>(frame));
    session.write(&staging.at(frame % 2), sizeof(Block), &own);
  }
  session.finish();
  for (cl_event event : sent) ok(clReleaseEvent(event));
}

// An earlier command, which a gate keeps from running too soon, fills the source.
SCENARIO(source_filled_by_command) {
  const Transfers session;
  alignas(128) static Block source{};
  cl_command_queue queue = session.queue;
  const Gate gate(session);
  ok(clEnqueueFillBuffer(queue, session.scratch, "x", 1, 0, 1024, 0, {}, {}));
  gate.block(queue);
  cl_mem view = has_argument("host-pointer") ? session.over(&source, sizeof source) : nullptr;
  if (view != nullptr) {
    ok(clEnqueueCopyBuffer(queue, session.scratch, view, 0, 0, sizeof source, 0, {}, {}));
    if (has_argument("released")) ok(clReleaseMemObject(std::exchange(view, nullptr)));
  } else if (has_argument("native")) {
    const auto fill = [](void*) { source.fill('x'); };
    ok(clEnqueueNativeKernel(queue, fill, nullptr, 0, 0, nullptr, nullptr, 0, {}, {}));
  } else {
    static std::array<int, 100> others{};
    for (int i = 0; i < number("after", 0); ++i) session.read(&others.at(i), sizeof(int));
    session.read(&source, sizeof source);
  }
  session.write(&source, sizeof source);
  gate.open();
  session.finish();
  if (view != nullptr) ok(clReleaseMemObject(view));
}

// The program fills the source behind a gate, and unless fixed goes on after it has opened that.
SCENARIO(source_filled_behind_gate) {
  const Transfers session;
  static Block source{};
  const Gate gate(session);
  cl_command_queue other = session.new_queue();
  cl_event before = gate.event;
  if (has_argument("elsewhere")) ok(clEnqueueMarkerWithWaitList(other, 1, &gate.event, &before));
  if (has_argument("barrier")) gate.block(session.queue);
  ok(clFlush(other));
  session.write(&source, sizeof source, nullptr, has_argument("barrier") ? nullptr : before);
  source.fill(1);
  gate.open();
  if (!fixed()) source.fill(2);
  session.finish();
  if (before != gate.event) ok(clReleaseEvent(before));
  ok(clReleaseCommandQueue(other));
}

SCENARIO(source_filled_behind_legacy_gate) {
  const Transfers session;
  static Block source{};
  const Gate gate(session);
  ok(clEnqueueWaitForEvents(session.queue, 1, &gate.event));
  session.fill();
  session.write(&source, sizeof source);
  source.fill(1);
  gate.open();
  if (!fixed()) source.fill(2);
  session.finish();
}

// Only a destructor callback tells the program that it may let go of the source.
SCENARIO(source_freed_by_destructor) {
  const Transfers session;
  static Block source{};
  static std::promise<void> destroyed;
  cl_mem target = session.buffer(sizeof source);
  const auto reuse = [](cl_mem, void*) {
    source.fill(1);
    destroyed.set_value();
  };
  ok(clSetMemObjectDestructorCallback(target, reuse, nullptr));
  ok(clEnqueueWriteBuffer(session.queue, target, CL_FALSE, 0, sizeof source, &source, 0, {}, {}));
  ok(clReleaseMemObject(target));
  session.finish();
  destroyed.get_future().wait();
}

// Two rows of 8 bytes, from a host array whose rows have 64. The argument is the byte to change.
SCENARIO(write_a_rectangle) {
  const Transfers session;
  static Block host{};
  const std::array<size_t, 3> zero{};
  const std::array<size_t, 3> origin = {4, 1, 0};
  const std::array<size_t, 3> pixels = {2, 2, 1};
  const std::array<size_t, 3> bytes = {8, 2, 1};
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_mem image = clCreateImage2D(session.context, 0, &format, 2, 2, 0, nullptr, nullptr);
  if (has_argument("image")) {
    ok(clEnqueueWriteImage(session.queue, image, CL_FALSE, zero.data(), pixels.data(), 64, 0,
                           &host[68], 0, {}, {}));
  } else {
    ok(clEnqueueWriteBufferRect(session.queue, session.scratch, CL_FALSE, zero.data(),
                                origin.data(), bytes.data(), 0, 0, 64, 0, &host, 0, {}, {}));
  }
  ++host.at(number("at", 0));
  session.finish();
  ok(clReleaseMemObject(image));
}

// The argument says what comes between two reads.
SCENARIO(read_each_step) {
  const Transfers session;
  static std::array<int, 20> results{};
  for (std::size_t step = 0; step < 10; ++step) {
    cl_event done = nullptr;
    const Gate gate(session);
    if (has_argument("gated")) gate.block(session.queue);
    session.read(&results.at(has_argument("onward") ? step : 0), 2 * sizeof(int), &done);
    gate.open();
    if (has_argument("sent-on")) session.write(results.data(), 2 * sizeof(int));
    prove(session, done);
  }
  session.finish();
}

// One line repeats a read, unless fixed, and then asks for bytes that the buffer does not have.
SCENARIO(read_again_then_fail) {
  const Transfers session;
  static Block result{};
  cl_command_queue queue = session.queue;
  for (const size_t offset : {0, 0, 4096}) {
    clEnqueueReadBuffer(queue, session.scratch, 0, offset, 64, &result, 0, {}, {});  // at: read
    if (fixed()) session.finish();
  }
  session.finish();
}

// Two buffers over one block, which the arguments may keep from being a fault.
SCENARIO(share_host_memory) {
  const Transfers session;
  alignas(4096) static std::array<char, 8192> block{};
  cl_mem older = session.over(&block, 4096);
  if (!has_argument("unused")) session.fill(older);
  session.finish();
  char* host = &block.at(number("offset", 0));
  cl_mem newer = nullptr;
  if (has_argument("sub-buffer")) {
    const cl_buffer_region region{0, 1024};
    newer = clCreateSubBuffer(older, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  } else {
    const cl_mem_flags flags = has_argument("copy") ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR;
    newer = clCreateBuffer(session.context, flags, 1024, host, nullptr);  // at: newer
  }
  if (has_argument("replaced")) ok(clReleaseMemObject(std::exchange(older, nullptr)));
  session.fill(newer);
  session.finish();
  if (older != nullptr) ok(clReleaseMemObject(older));
  ok(clReleaseMemObject(newer));
}

SCENARIO(pinned_staging) {
  const Transfers session;
  cl_command_queue queue = session.queue;
  cl_mem owner = clCreateBuffer(session.context, CL_MEM_ALLOC_HOST_PTR, 512, {}, {});  // at: owner
  void* mapped =
      clEnqueueMapBuffer(queue, owner, 1, CL_MAP_WRITE, 0, 512, 0, {}, {}, {});  // at: map
  char* middle = static_cast<char*>(mapped) + 256;
  std::memset(mapped, 0, 512);
  if (!fixed()) ok(clReleaseMemObject(owner));  // at: let go
  has_argument("read") ? session.read(middle, 256) : session.write(middle, 256);
  if (fixed()) {
    // Once it is unmapped, the memory is the device's to change.
    ok(clEnqueueUnmapMemObject(queue, owner, mapped, 0, {}, {}));
    ok(clEnqueueFillBuffer(queue, owner, "x", 1, 0, 512, 0, {}, {}));
    ok(clReleaseMemObject(owner));
  }
  session.finish();
}

// Threads share an upload queue, and each has a queue of its own. Each reuses its staging buffer as
// soon as it has a proof, which it picks at random. Its callback often races its own wait.
SCENARIO(random_legal_transfers) {
  const Transfers session;
  const int seed = number("seed", 1);
  const int rounds = number("rounds", 300);
  const auto work = [&](int thread) { transfer_at_random(session, seed * 100 + thread, rounds); };
  const std::array threads = {std::jthread(work, 1), std::jthread(work, 2), std::jthread(work, 3)};
}
