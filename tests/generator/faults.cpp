// Bad calls count on --on-misuse=block.
#include "faults.hpp"

#include <utility>
#include <vector>

#include "kernels/empty.hpp"
#include "ok.hpp"

namespace generator {
namespace {

using Type = Memory::Type;
constexpr std::size_t victim_size = 4096;

// The mix would wait for any queue that it knew of.
cl_command_queue unknown_queue(const Mix& mix) {
  return made(clCreateCommandQueue(mix.device.context, mix.device.id, 0, nullptr));
}

void leak_context(Mix& mix) {
  made(clCreateContext(nullptr, 1, &mix.device.id, nullptr, nullptr, nullptr));  // at: leak-context
}

void leak_queue(Mix& mix) {
  const Device& device = mix.device;
  auto* queue = clCreateCommandQueue(device.context, device.id, 0, nullptr);  // at: leak-queue
  mix.commands.adopt(queue, true).leaks = true;
}

void leak_buffer(Mix& mix) {
  const auto create = [&] {
    return clCreateBuffer(mix.device.context, 0, victim_size, nullptr, nullptr);  // at: leak-buffer
  };
  mix.memories.adopt(Type::buffer, victim_size, create).is_kept = true;
}

// The mix releases it as any other, but does not know of this reference.
void leak_by_retain(Mix& mix) {
  const auto create = [&] {
    return clCreateBuffer(mix.device.context, 0, victim_size, nullptr, nullptr);  // at: leak-retain
  };
  const Memory& buffer = mix.memories.adopt(Type::buffer, victim_size, create);
  ok(clRetainMemObject(buffer.handle));
  ++buffer.storage->holders;
}

void leak_sub_buffer(Mix& mix) {
  const Memory& whole = mix.memories.new_buffer();
  const cl_buffer_region region{0, piece};
  constexpr cl_buffer_create_type type = CL_BUFFER_CREATE_TYPE_REGION;
  cl_mem part = clCreateSubBuffer(whole.handle, 0, type, &region, nullptr);  // at: leak-sub-buffer
  mix.memories.adopt_view(Type::sub_buffer, whole, part).is_kept = true;
}

void leak_image(Mix& mix) {
  const cl_image_desc shape = image_shape(victim_size);
  const auto create = [&, context = mix.device.context] {
    return clCreateImage(context, 0, &four_bytes, &shape, nullptr, nullptr);  // at: leak-image
  };
  mix.memories.adopt(Type::image, victim_size, create).is_kept = true;
}

void leak_svm(Mix& mix) {
  const auto create = [&] {
    return clSVMAlloc(mix.device.context, CL_MEM_READ_WRITE, victim_size, 0);  // at: leak-svm
  };
  mix.memories.adopt(Type::svm, victim_size, create).is_kept = true;
}

void leak_sampler(Mix& mix) {
  constexpr cl_addressing_mode mode = CL_ADDRESS_NONE;
  cl_context context = mix.device.context;
  made(clCreateSampler(context, CL_FALSE, mode, CL_FILTER_NEAREST, nullptr));  // at: leak-sampler
}

void leak_program(Mix& mix) {
  const char* source = kernels::empty;
  cl_context context = mix.device.context;
  made(clCreateProgramWithSource(context, 1, &source, nullptr, nullptr));  // at: leak-program
}

void leak_kernel(Mix& mix) {
  made(clCreateKernel(mix.device.program, "empty", nullptr));  // at: leak-kernel
}

void leak_event(Mix& mix) {
  const auto mark = [](cl_command_queue queue, Events last) {
    return clEnqueueMarkerWithWaitList(queue, last.count, last.list, last.out);  // at: leak-event
  };
  const Request request{.may_follow_all = true, .wants_event = true};
  ok(clRetainEvent(mix.commands.enqueue(mix.commands.any_queue(), request, mark).event));
}

// A free that never runs frees nothing.
void abort_free(Mix& mix) {
  const auto create = [&] {
    return clSVMAlloc(mix.device.context, CL_MEM_READ_WRITE, victim_size, 0);  // at: aborted-free
  };
  Memory& memory = mix.memories.adopt(Type::svm, victim_size, create);
  memory.is_kept = true;
  cl_command_queue queue = unknown_queue(mix);
  cl_event gate = made(clCreateUserEvent(mix.device.context, nullptr));
  // No other thread may reach its peak while the free still seems to count.
  const auto lock = mix.device.peak.add(0);
  ok(clEnqueueSVMFree(queue, 1, &memory.svm, nullptr, nullptr, 1, &gate, nullptr));
  ok(clSetUserEventStatus(gate, -1));
  ok(clFinish(queue));
  ok(clReleaseEvent(gate));
  ok(clReleaseCommandQueue(queue));
}

// Its sub-buffer keeps any other object from getting its address, while the mix goes on.
cl_mem released_buffer(Mix& mix) {
  Memory& buffer = mix.memories.new_buffer();
  cl_mem handle = buffer.handle;
  Memory& part = mix.memories.new_sub_buffer(buffer);
  mix.fill(mix.commands.any_queue(), buffer);
  mix.memories.release(buffer);
  part.is_kept = true;
  mix.run(mix.dice.below(30));
  part.is_kept = false;
  return handle;
}

void release_buffer_twice(Mix& mix) {
  cl_mem buffer = released_buffer(mix);
  expect(clReleaseMemObject(buffer) != CL_SUCCESS, "a refusal");  // at: over-release-buffer
}

void release_event_twice(Mix& mix) {
  Command& marker = mix.commands.follow_all(mix.commands.any_queue());
  cl_event event = std::exchange(marker.event, nullptr);
  ok(clReleaseEvent(event));
  expect(clReleaseEvent(event) != CL_SUCCESS, "a refusal");  // at: over-release-event
}

void free_svm_twice(Mix& mix) {
  Memory& memory = mix.memories.new_svm();
  void* pointer = memory.svm;
  mix.fill(mix.commands.any_queue(), memory);
  mix.commands.wait_until_idle(*memory.storage);
  mix.memories.release(memory);
  clSVMFree(mix.device.context, pointer);  // at: over-release-svm
}

void fill_released_buffer(Mix& mix) {
  cl_mem dead = released_buffer(mix);
  cl_command_queue queue = mix.commands.any_queue().handle;
  clEnqueueFillBuffer(queue, dead, "", 1, 0, 4, 0, nullptr, nullptr);  // at: released-buffer
}

void list_released_event(Mix& mix) {
  Queue& queue = mix.commands.any_queue();
  cl_event event = std::exchange(mix.commands.follow_all(queue).event, nullptr);
  ok(clReleaseEvent(event));
  clEnqueueMarkerWithWaitList(queue.handle, 1, &event, nullptr);  // at: released-event
}

void flush_a_buffer(Mix& mix) {
  void* buffer = mix.memories.new_buffer().handle;
  clFlush(static_cast<cl_command_queue>(buffer));  // at: wrong-type
}

void release_null(Mix& /*mix*/) {
  clReleaseMemObject(nullptr);  // at: null-handle
}

void free_behind_gate(Mix& mix) {
  Memory& memory = mix.memories.new_svm();
  mix.fill(mix.commands.own_queue(), memory, &mix.commands.new_gate());
  mix.memories.release(memory, [&] {
    clSVMFree(mix.device.context, memory.svm);  // at: freed-behind-gate
  });
}

void free_under_buffer(Mix& mix) {
  Memory& memory = mix.memories.new_svm();
  Memory& buffer = mix.memories.new_buffer_over(memory);
  mix.launch(mix.commands.own_queue(), buffer, &mix.commands.new_gate());
  mix.memories.release(buffer);
  mix.memories.release(memory, [&] {
    clSVMFree(mix.device.context, memory.svm);  // at: freed-under-buffer
  });
}

void free_with_no_wait(Mix& mix) {
  Memory& memory = mix.memories.new_svm();
  mix.launch(mix.commands.own_queue(), memory);
  memory.is_kept = true;
  mix.run_without_waiting();
  mix.memories.release(memory, [&] {
    clSVMFree(mix.device.context, memory.svm);  // at: freed-unwaited
  });
}

// Enqueues a transfer that no user event can hold up, and that the mix does not reuse.
Staging& transfer(Mix& mix, Staging& host,
                  cl_int (*call)(cl_command_queue, cl_mem, char*, Events)) {
  const Memory& buffer = mix.memories.new_buffer();
  host.is_kept = true;
  mix.commands.open_all_gates();
  const bool may_gate = std::exchange(mix.commands.may_gate, false);
  mix.commands.enqueue(mix.commands.own_queue(), {.uses = {buffer.storage, &host}},
                       [&](cl_command_queue queue, Events events) {
                         return call(queue, buffer.handle, host.bytes.data(), events);
                       });
  mix.commands.may_gate = may_gate;
  return host;
}

void change_source(Mix& mix) {
  const auto write = [](cl_command_queue queue, cl_mem to, char* from, Events events) {
    const auto [count, list, out] = events;
    return clEnqueueWriteBuffer(queue, to, 0, 0, piece, from, count, list, out);  // at: changed
  };
  Staging& source = transfer(mix, mix.new_staging(), write);
  mix.run_without_waiting();
  source.change();
}

void read_again(Mix& mix) {
  const auto first = [](cl_command_queue queue, cl_mem from, char* to, Events events) {
    const auto [count, list, out] = events;
    return clEnqueueReadBuffer(queue, from, 0, 0, piece, to, count, list, out);
  };
  const auto second = [](cl_command_queue queue, cl_mem from, char* to, Events events) {
    const auto [count, list, out] = events;
    return clEnqueueReadBuffer(queue, from, 0, 0, piece, to, count, list, out);  // at: read-again
  };
  Staging& destination = transfer(mix, mix.new_staging(), first);
  mix.run_without_waiting();
  transfer(mix, destination, second);
}

void share_host_memory(Mix& mix) {
  Staging& host = mix.new_staging();
  host.bytes.resize(victim_size);
  host.is_kept = true;
  cl_context context = mix.device.context;
  constexpr cl_mem_flags flags = CL_MEM_USE_HOST_PTR;
  Memory& older = mix.memories.adopt(Type::buffer, victim_size, [&] {
    return clCreateBuffer(context, flags, victim_size, host.bytes.data(), nullptr);
  });
  Memory& newer = mix.memories.adopt(Type::buffer, victim_size, [&] {
    return clCreateBuffer(context, flags, victim_size, host.bytes.data(), nullptr);  // at: overlap
  });
  mix.fill(mix.commands.any_queue(), older);
  mix.fill(mix.commands.any_queue(), newer);
}

void wait_with_no_flush(Mix& mix) {
  Queue& unflushed = mix.commands.own_queue();
  Queue& waiting = mix.commands.own_queue(&unflushed);
  for (Queue* queue : {&unflushed, &waiting})
    Commands::clear_the_way(mix.commands.follow_all(*queue));
  cl_mem buffer = mix.memories.new_buffer().handle;
  cl_event filled = nullptr;
  ok(clEnqueueFillBuffer(unflushed.handle, buffer, "", 1, 0, 4, 0, nullptr, &filled));
  ok(clEnqueueMarkerWithWaitList(waiting.handle, 1, &filled, nullptr));  // at: unflushed-wait
  ok(clFinish(waiting.handle));
  ok(clReleaseEvent(filled));
}

void leave_mapped(Mix& mix) {
  const Memory& buffer = mix.memories.new_buffer();
  const auto map = [from = buffer.handle](cl_command_queue queue, Events events) {
    const auto [count, list, out] = events;
    constexpr cl_map_flags read = CL_MAP_READ;
    cl_int status = CL_SUCCESS;
    clEnqueueMapBuffer(queue, from, 0, read, 0, 4, count, list, out, &status);  // at: open-mapping
    return status;
  };
  mix.commands.enqueue(mix.commands.any_queue(), {.uses = {buffer.storage}}, map);
  // No command may use it now, and it is released at the end.
  buffer.storage->is_mapped = true;
}

void wait_for_failed_event(Mix& mix) {
  cl_event event = made(clCreateUserEvent(mix.device.context, nullptr));
  ok(clSetUserEventStatus(event, -1));
  expect(clWaitForEvents(1, &event) != CL_SUCCESS, "a failure");  // at: failed-wait
  ok(clReleaseEvent(event));
}

void write_past_the_end(Mix& mix) {
  cl_mem to = mix.memories.new_buffer(victim_size).handle;
  cl_command_queue queue = mix.commands.any_queue().handle;
  clEnqueueWriteBuffer(queue, to, 0, victim_size, 1, "", 0, nullptr, nullptr);  // at: failed-write
}

void never_set_event(Mix& mix) {
  cl_command_queue queue = unknown_queue(mix);
  cl_event gate = made(clCreateUserEvent(mix.device.context, nullptr));  // at: stalled
  ok(clEnqueueMarkerWithWaitList(queue, 1, &gate, nullptr));             // at: stalled
  ok(clReleaseEvent(gate));
  ok(clReleaseCommandQueue(queue));
}

void never_wait(Mix& mix) {
  cl_command_queue queue = unknown_queue(mix);
  Memory& buffer = mix.memories.new_buffer();
  ok(clEnqueueFillBuffer(queue, buffer.handle, "", 1, 0, 4, 0, nullptr, nullptr));  // at: unwaited
  mix.memories.release(buffer);
  ok(clReleaseCommandQueue(queue));
}

// The gate is the proof that none of them has finished.
void pile_up_commands(Mix& mix) {
  cl_command_queue queue = unknown_queue(mix);
  cl_event gate = made(clCreateUserEvent(mix.device.context, nullptr));
  ok(clEnqueueMarkerWithWaitList(queue, 1, &gate, nullptr));
  for (int count = 0; count < 12'000; ++count)
    ok(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));  // at: backlog
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  ok(clFinish(queue));
  ok(clReleaseEvent(gate));
  ok(clReleaseCommandQueue(queue));
}

void overfill_device(Mix& mix) {
  cl_context context = mix.device.context;
  clCreateBuffer(context, 0, 2 * fake_device_bytes, nullptr, nullptr);  // at: out-of-memory
}

}  // namespace

bool Fault::works_on(const Device& device) const {
  return !has_need(device.is_real ? fake_driver : real_driver) &&
         (device.has_svm || !has_need(svm)) && !(device.is_lazy && has_need(eager_driver));
}

std::span<const Fault> all_faults() {
  using enum Fault::Need;
  static const std::vector<Fault> faults = {
      {"leak-context", {"leak context"}, leak_context},
      {"leak-queue", {"leak queue"}, leak_queue},
      {"leak-buffer", {"leak buffer"}, leak_buffer},
      {"leak-retain", {"leak buffer"}, leak_by_retain},
      {"leak-sub-buffer", {"leak sub-buffer"}, leak_sub_buffer},
      {"leak-image", {"leak image"}, leak_image},
      {"leak-svm", {"leak svm"}, leak_svm, svm},
      {"aborted-free", {"leak svm"}, abort_free, fake_driver},
      {"leak-sampler", {"leak sampler"}, leak_sampler, real_driver},
      {"leak-program", {"leak program"}, leak_program},
      {"leak-kernel", {"leak kernel"}, leak_kernel},
      {"leak-event", {"leak event"}, leak_event},
      {"over-release-buffer", {"over-release buffer"}, release_buffer_twice},
      {"over-release-event", {"over-release event"}, release_event_twice, no_other_thread},
      {"over-release-svm", {"over-release svm"}, free_svm_twice, svm | no_other_thread},
      {"released-buffer", {"use-after-release buffer"}, fill_released_buffer},
      {"released-event", {"use-after-release event"}, list_released_event, no_other_thread},
      {"wrong-type", {"wrong-type buffer"}, flush_a_buffer},
      {"null-handle", {"null-handle buffer"}, release_null},
      {"freed-behind-gate", {"freed-in-use svm"}, free_behind_gate, svm},
      {"freed-under-buffer", {"freed-in-use svm"}, free_under_buffer, svm},
      {"freed-unwaited", {"freed-in-use svm"}, free_with_no_wait, fake_driver},
      {"changed", {"host-memory buffer"}, change_source, no_user_events},
      {"read-again", {"host-memory buffer"}, read_again, no_user_events},
      {"overlap", {"host-memory buffer"}, share_host_memory},
      {"unflushed-wait", {"unflushed-wait event"}, wait_with_no_flush, eager_driver},
      {"open-mapping", {"open-mapping buffer"}, leave_mapped},
      {"failed-wait", {"failed-call event"}, wait_for_failed_event},
      {"failed-write", {"failed-call queue"}, write_past_the_end, real_driver},
      {"stalled", {"stalled event", "unfinished-at-exit queue"}, never_set_event, fake_driver},
      {"unwaited", {"unfinished-at-exit queue"}, never_wait, fake_driver},
      {"backlog", {"backlog queue"}, pile_up_commands, fake_driver},
      {"out-of-memory", {"out-of-memory buffer"}, overfill_device, fake_driver},
  };
  return faults;
}

}  // namespace generator
