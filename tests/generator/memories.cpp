#include "memories.hpp"

#include "ok.hpp"

namespace generator {
namespace {

// SVM must outlive a buffer over it.
bool can_go(const Memory& memory) {
  return !memory.is_kept && (memory.type != Memory::Type::svm || memory.storage->holders == 1);
}

}  // namespace

cl_image_desc image_shape(std::size_t bytes) {
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = first_row[0];
  shape.image_height = bytes / piece;
  return shape;
}

std::size_t Memories::any_size() { return piece * (8 + dice_.below(120)); }

Memory& Memories::adopt(Type type, std::size_t bytes, const std::function<void*()>& create) {
  Storage& storage = storages_.emplace_back();
  storage.bytes = bytes;
  storage.holders = 1;
  const auto lock = device_.peak.add(bytes);
  void* object = made(create());
  if (type == Type::svm) return live_.emplace_back(Memory{type, &storage, nullptr, object});
  return live_.emplace_back(Memory{type, &storage, static_cast<cl_mem>(object)});
}

Memory& Memories::adopt_view(Type type, const Memory& whole, cl_mem handle) {
  ++whole.storage->holders;
  return live_.emplace_back(Memory{type, whole.storage, made(handle)});
}

Memory& Memories::new_buffer(std::size_t bytes) {
  if (bytes == 0) bytes = any_size();
  return adopt(Type::buffer, bytes, [&] {
    return clCreateBuffer(device_.context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
  });
}

void Memories::new_buffer_on_host() {
  const std::size_t bytes = any_size();
  std::vector<AlignedBlock> blocks(bytes / sizeof(AlignedBlock) + 1);
  Memory& buffer = adopt(Type::buffer, bytes, [&] {
    return clCreateBuffer(device_.context, CL_MEM_USE_HOST_PTR, bytes, blocks.data(), nullptr);
  });
  buffer.storage->on_host = std::move(blocks);
}

void Memories::new_image() {
  const std::size_t bytes = any_size();
  const cl_image_desc shape = image_shape(bytes);
  adopt(Type::image, bytes, [&] {
    return clCreateImage(device_.context, CL_MEM_READ_WRITE, &four_bytes, &shape, nullptr, nullptr);
  });
}

Memory& Memories::new_svm() {
  const std::size_t bytes = any_size();
  return adopt(Type::svm, bytes,
               [&] { return clSVMAlloc(device_.context, CL_MEM_READ_WRITE, bytes, 0); });
}

Memory& Memories::new_sub_buffer(const Memory& buffer) {
  const cl_buffer_region region{alignof(AlignedBlock) * dice_.below(2), piece};
  return adopt_view(
      Type::sub_buffer, buffer,
      clCreateSubBuffer(buffer.handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
}

Memory& Memories::new_buffer_over(const Memory& svm) {
  return adopt_view(
      Type::buffer, svm,
      clCreateBuffer(device_.context, CL_MEM_USE_HOST_PTR, svm.storage->bytes, svm.svm, nullptr));
}

void Memories::create_any() {
  const std::size_t roll = dice_.below(9);
  const Memory* buffer = usable([](const Memory& memory) { return memory.type == Type::buffer; });
  // Two buffers over the same memory would be a fault.
  const Memory* svm = usable([](const Memory& memory) {
    return memory.type == Type::svm && memory.storage->holders == 1 && memory.storage->is_idle();
  });
  if (roll == 0) {
    new_buffer_on_host();
  } else if (roll == 1) {
    new_image();
  } else if (roll <= 3 && buffer != nullptr) {
    new_sub_buffer(*buffer);
  } else if (roll <= 4 && svm != nullptr) {
    new_buffer_over(*svm);
  } else if (roll <= 6 && device_.has_svm) {
    new_svm();
  } else {
    new_buffer();
  }
}

Memory* Memories::usable(const std::function<bool(const Memory&)>& fits) {
  return dice_.pick(
      live_, [&](const Memory& memory) { return !memory.storage->is_mapped && fits(memory); });
}

Memory* Memories::mapped() {
  return dice_.pick(live_, [](const Memory& memory) { return memory.mapping != nullptr; });
}

void Memories::retain_any() {
  Memory* chosen =
      usable([](const Memory& memory) { return memory.type != Type::svm && !memory.is_kept; });
  if (chosen == nullptr) return;
  ok(clRetainMemObject(chosen->handle));
  ++chosen->references;
}

void Memories::release_any() {
  Memory* chosen = usable(can_go);
  if (chosen == nullptr) return;
  chosen->type == Type::svm ? free_svm(*chosen) : release(*chosen);
}

void Memories::free_svm(Memory& memory) {
  if (dice_.one_in(2)) {
    return release(memory, [&] {
      commands_.enqueue(commands_.any_queue(), {.uses = {memory.storage}, .may_follow_all = true},
                        [&](cl_command_queue queue, Events events) {
                          return clEnqueueSVMFree(queue, 1, &memory.svm, nullptr, nullptr,
                                                  events.count, events.list, events.out);
                        });
    });
  }
  if (commands_.may_wait) commands_.wait_until_idle(*memory.storage);
  if (memory.storage->is_idle()) release(memory);
}

void Memories::release(Memory& memory, const std::function<void()>& free) {
  const bool is_last = --memory.references == 0;
  const bool ends_storage = is_last && --memory.storage->holders == 0;
  const auto lock = device_.peak.remove(ends_storage ? memory.storage->bytes : 0);
  if (free) {
    free();
  } else if (memory.type == Type::svm) {
    clSVMFree(device_.context, memory.svm);
  } else {
    ok(clReleaseMemObject(memory.handle));
  }
  if (is_last) live_.remove_if([&](const Memory& other) { return &other == &memory; });
}

void Memories::release_all() {
  while (Memory* memory = dice_.pick(live_, can_go)) release(*memory);
}

}  // namespace generator
