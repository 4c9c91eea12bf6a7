#include "mix.hpp"

#include <algorithm>
#include <utility>

#include "ok.hpp"

namespace generator {

Mix::Mix(Device& shared, Dice own_dice)
    : device(shared),
      dice(own_dice),
      commands(device, dice),
      memories(device, dice, commands),
      kernel_(made(clCreateKernel(device.program, "empty", nullptr))) {}

void Mix::run(std::size_t steps) {
  for (; steps > 0; --steps) step();
}

void Mix::run_without_waiting() {
  const bool may_gate = std::exchange(commands.may_gate, false);
  commands.may_wait = false;
  run(dice.below(40));
  commands.may_wait = true;
  commands.may_gate = may_gate;
}

void Mix::finish() {
  while (Memory* memory = memories.mapped()) unmap(*memory);
  commands.finish();
  memories.release_all();
  ok(clReleaseKernel(kernel_));
}

void Mix::step() {
  if (!batches_to_come.empty() && dice.one_in(30)) {
    enqueue_batch(batches_to_come.back());
    batches_to_come.pop_back();
  }
  const std::size_t roll = dice.below(100);
  if (roll < 40) return step_on_memory();
  if (roll < 55) return memories.create_any();
  if (roll < 58) return memories.retain_any();
  if (roll < 69) return memories.release_any();
  if (roll < 75) return commands.release_an_event();
  if (roll < 77) return Commands::flush(commands.any_queue());
  if (roll < 82) return commands.add_or_release_a_queue();
  if (roll < 85) return static_cast<void>(commands.follow_all(commands.any_queue(), roll != 82));
  if (commands.may_wait) step_with_waits();
}

void Mix::step_with_waits() {
  switch (dice.below(6)) {
    case 0: return commands.open_a_gate();
    case 1: return commands.glance_at_an_event();
    case 2:
      // The next ones are likely to get the same addresses.
      stagings_.remove_if([](const Staging& one) { return one.is_idle() && !one.is_kept; });
      return;
    case 3:
      if (Memory* memory = memories.mapped()) unmap(*memory);
      return;
    default: return commands.wait_for_any();
  }
}

bool Mix::takes_commands(const Memory& memory) const {
  return memory.type != Memory::Type::image || device.is_real;
}

void Mix::step_on_memory() {
  Memory* memory = memories.usable([&](const Memory& one) { return takes_commands(one); });
  if (memory == nullptr) memory = &memories.new_buffer();
  Queue& queue = commands.any_queue();
  const std::size_t roll = dice.below(12);
  // The fake driver has no transfers of SVM.
  const bool can_transfer = memory->type != Memory::Type::svm || device.is_real;
  if (roll < 3 && can_transfer) return write(queue, *memory);
  if (roll < 6 && can_transfer) return read(queue, *memory);
  if (roll == 6 && !memory->is_kept) return map(queue, *memory);
  if (roll == 7 && memory->is_buffer()) return copy(queue, *memory);
  if (roll % 2 == 0 && memory->type != Memory::Type::image) return launch(queue, *memory);
  fill(queue, *memory);
}

void Mix::fill(Queue& queue, Memory& memory, Command* gate) {
  const bool is_svm = memory.type == Memory::Type::svm;
  const Request request{.uses = {memory.storage}, .may_follow_all = is_svm, .gate = gate};
  commands.enqueue(queue, request, [&](cl_command_queue handle, Events events) {
    const auto [count, list, out] = events;
    static constexpr std::array<cl_uint, 4> colour{};
    if (is_svm) return clEnqueueSVMMemFill(handle, memory.svm, "", 1, piece, count, list, out);
    if (memory.is_buffer())
      return clEnqueueFillBuffer(handle, memory.handle, "", 1, 0, piece, count, list, out);
    return clEnqueueFillImage(handle, memory.handle, colour.data(), first_pixel.data(),
                              first_row.data(), count, list, out);
  });
}

void Mix::launch(Queue& queue, Memory& memory, Command* gate) {
  ok(memory.is_buffer() ? clSetKernelArg(kernel_, 0, sizeof(cl_mem), &memory.handle)
                        : clSetKernelArgSVMPointer(kernel_, 0, memory.svm));
  const Request request{.uses = {memory.storage}, .gate = gate};
  commands.enqueue(queue, request, [&](cl_command_queue handle, Events events) {
    const std::size_t one = 1;
    return clEnqueueNDRangeKernel(handle, kernel_, 1, nullptr, &one, &one, events.count,
                                  events.list, events.out);
  });
}

// Commands may pass a staging area on with no wait, except from one read to another.
Staging& Mix::staging_for(bool read) {
  Staging* chosen = dice.pick(stagings_, [](const Staging& one) { return !one.is_kept; });
  if (chosen == nullptr || dice.one_in(4)) return new_staging();
  const bool must_wait = read && chosen->was_read_into && !chosen->is_idle();
  if (commands.may_wait && (must_wait || dice.one_in(2))) commands.wait_until_idle(*chosen);
  return must_wait && !commands.may_wait ? new_staging() : *chosen;
}

void Mix::write(Queue& queue, Memory& memory) {
  Staging& source = staging_for(false);
  const bool is_ours = source.is_idle();
  if (is_ours) source.change();
  // Behind a user event, a source may be filled after its write has been enqueued.
  const bool fills_late = is_ours && commands.may_gate && !queue.is_shared && dice.one_in(5);
  const Request request{.uses = {memory.storage, &source},
                        .gate = fills_late ? &commands.new_gate() : nullptr};
  commands.enqueue(queue, request, [&](cl_command_queue handle, Events events) {
    const auto [count, list, out] = events;
    const char* from = source.bytes.data();
    if (memory.is_buffer())
      return clEnqueueWriteBuffer(handle, memory.handle, CL_FALSE, 0, piece, from, count, list,
                                  out);
    if (memory.type == Memory::Type::svm)
      return clEnqueueSVMMemcpy(handle, CL_FALSE, memory.svm, from, piece, count, list, out);
    return clEnqueueWriteImage(handle, memory.handle, CL_FALSE, first_pixel.data(),
                               first_row.data(), 0, 0, from, count, list, out);
  });
  source.was_read_into = false;
  if (fills_late) source.change();
}

void Mix::read(Queue& queue, Memory& memory) {
  Staging& destination = staging_for(true);
  const Request request{.uses = {memory.storage, &destination},
                        .blocks = commands.may_wait && dice.one_in(4)};
  commands.enqueue(queue, request, [&](cl_command_queue handle, Events events) {
    const auto [count, list, out] = events;
    const cl_bool blocks = request.blocks ? CL_TRUE : CL_FALSE;
    char* to = destination.bytes.data();
    if (memory.is_buffer())
      return clEnqueueReadBuffer(handle, memory.handle, blocks, 0, piece, to, count, list, out);
    if (memory.type == Memory::Type::svm)
      return clEnqueueSVMMemcpy(handle, blocks, to, memory.svm, piece, count, list, out);
    return clEnqueueReadImage(handle, memory.handle, blocks, first_pixel.data(), first_row.data(),
                              0, 0, to, count, list, out);
  });
  destination.was_read_into = true;
}

void Mix::copy(Queue& queue, Memory& to) {
  Memory* from = memories.usable(
      [&](const Memory& other) { return other.is_buffer() && other.storage != to.storage; });
  if (from == nullptr) from = &memories.new_buffer();
  commands.enqueue(queue, {.uses = {from->storage, to.storage}},
                   [&](cl_command_queue handle, Events events) {
                     return clEnqueueCopyBuffer(handle, from->handle, to.handle, 0, 0, piece,
                                                events.count, events.list, events.out);
                   });
}

void Mix::map(Queue& queue, Memory& memory) {
  constexpr cl_map_flags flags = CL_MAP_READ | CL_MAP_WRITE;
  const bool is_svm = memory.type == Memory::Type::svm;
  // The fake driver's map of SVM finishes its queue, ignores its wait list, and gives no event.
  const bool is_plain = is_svm && !device.is_real;
  if (is_plain && !commands.may_wait) return;
  memory.storage->is_mapped = true;
  if (is_plain) {
    commands.wait_until_idle(*memory.storage);
    Commands::clear_the_way(commands.follow_all(queue));
    memory.mapping = memory.svm;
    return ok(
        clEnqueueSVMMap(queue.handle, CL_TRUE, flags, memory.svm, piece, 0, nullptr, nullptr));
  }
  const Request request{.uses = {memory.storage}, .blocks = commands.may_wait && dice.one_in(2)};
  commands.enqueue(queue, request, [&](cl_command_queue handle, Events events) {
    const auto [count, list, out] = events;
    const cl_bool blocks = request.blocks ? CL_TRUE : CL_FALSE;
    cl_int status = CL_SUCCESS;
    std::size_t pitch = 0;
    if (is_svm) {
      memory.mapping = memory.svm;
      status = clEnqueueSVMMap(handle, blocks, flags, memory.svm, piece, count, list, out);
    } else if (memory.is_buffer()) {
      memory.mapping = clEnqueueMapBuffer(handle, memory.handle, blocks, flags, 0, piece, count,
                                          list, out, &status);
    } else {
      memory.mapping =
          clEnqueueMapImage(handle, memory.handle, blocks, flags, first_pixel.data(),
                            first_row.data(), &pitch, nullptr, count, list, out, &status);
    }
    return status;
  });
}

void Mix::unmap(Memory& memory) {
  commands.wait_until_idle(*memory.storage);
  std::fill_n(static_cast<char*>(memory.mapping), piece, 1);
  const bool is_svm = memory.type == Memory::Type::svm;
  const Request request{.uses = {memory.storage}, .may_follow_all = is_svm};
  commands.enqueue(commands.any_queue(), request, [&](cl_command_queue handle, Events events) {
    const auto [count, list, out] = events;
    return is_svm
               ? clEnqueueSVMUnmap(handle, memory.svm, count, list, out)
               : clEnqueueUnmapMemObject(handle, memory.handle, memory.mapping, count, list, out);
  });
  memory.mapping = nullptr;
  memory.storage->is_mapped = false;
}

// Each command has bytes of its own, so they need no order. The marker stands for them all.
void Mix::enqueue_batch(Batch batch) {
  constexpr std::size_t slot = 8;
  // The layer keeps 8,192 runs of like commands in full, and takes 10,000 commands for a backlog.
  const std::size_t count = batch == Batch::commands ? 8200 + dice.below(100)
                            : batch == Batch::writes ? 1000
                                                     : 70 + dice.below(70);
  const Memory& buffer = memories.new_buffer(count * slot + 2048);
  Staging& host = new_staging();
  host.bytes.resize(count * slot);
  host.was_read_into = batch == Batch::reads;
  Queue& queue = commands.own_queue();
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t at = index * slot;
    char* part = &host.bytes[at];
    if (batch == Batch::writes) {
      ok(clEnqueueWriteBuffer(queue.handle, buffer.handle, CL_FALSE, at, slot, part, 0, nullptr,
                              nullptr));
    } else if (batch == Batch::reads) {
      ok(clEnqueueReadBuffer(queue.handle, buffer.handle, CL_FALSE, at, slot, part, 0, nullptr,
                             nullptr));
    } else if (index % 2 == 0) {
      ok(clEnqueueFillBuffer(queue.handle, buffer.handle, "", 1, at, slot, 0, nullptr, nullptr));
    } else {
      // Another line than the one before, so that each command is a run.
      ok(clEnqueueFillBuffer(queue.handle, buffer.handle, "1", 1, at, slot, 0, nullptr, nullptr));
    }
  }
  buffer.storage->last_user = host.last_user = &commands.follow_all(queue);
}

}  // namespace generator
