// The fake driver's objects. A handle points at one, and so at the dispatch table.
#pragma once

#include <CL/cl_icd.h>

#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace fake {

const cl_icd_dispatch& dispatch();
// Of the buffers and images that the driver has not destroyed.
std::size_t& bytes_in_buffers();

void add_object_calls(cl_icd_dispatch& table);
void add_command_calls(cl_icd_dispatch& table);
void add_extension_calls(cl_icd_dispatch& table);

// Every call holds it. Callbacks run under it, and may call in again.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_driver();

struct Object;
using Ref = std::shared_ptr<Object>;

// One type serves for all: each kind uses its own fields.
struct Object {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object() {
    for (const auto& destructor : destructors) destructor();
  }

  const cl_icd_dispatch* table = &dispatch();
  Ref self;  // while the program has a reference
  std::weak_ptr<Object> weak;
  cl_uint references = 1;
  Ref parent;
  std::vector<std::function<void()>> destructors;

  std::size_t size = 0;  // memory
  std::vector<char> content;
  bool is_image = false;

  std::string name;  // a kernel
  std::map<cl_uint, std::weak_ptr<Object>> arguments;
  std::map<cl_uint, Ref> kept_arguments;

  cl_command_queue_properties properties = 0;  // a queue
  std::deque<Ref> unflushed;
  std::deque<Ref> pending;

  cl_int status = CL_QUEUED;  // an event, which is also its command
  bool follows_all = false;
  bool is_barrier = false;
  bool outruns_buffer = false;
  std::vector<Ref> waits;
  std::vector<Ref> uses;
  std::vector<std::function<void()>> callbacks;
};

inline Object& object(const void* handle) {
  return *static_cast<Object*>(const_cast<void*>(handle));
}
inline Ref ref(const void* handle) {
  return handle != nullptr ? object(handle).weak.lock() : nullptr;
}

// The program has one reference to it.
inline Object& make_object(const void* parent, cl_int* error = nullptr) {
  const Ref made = std::make_shared<Object>();
  made->weak = made->self = made;
  made->parent = ref(parent);
  if (error != nullptr) *error = CL_SUCCESS;
  return *made;
}

template <class Handle>
Handle handle_of(Object& made) {
  return static_cast<Handle>(static_cast<void*>(&made));
}

template <class Handle>
cl_int retain(Handle handle) {
  const auto lock = lock_driver();
  ++object(handle).references;
  object(handle).self = ref(handle);
  return CL_SUCCESS;
}

template <class Handle>
cl_int release(Handle handle) {
  const auto lock = lock_driver();
  const Ref last = ref(handle);
  if (--last->references == 0) last->self.reset();
  return CL_SUCCESS;
}

inline cl_int answer(const void* value, std::size_t size, void* out, std::size_t* size_out) {
  if (out != nullptr) std::memcpy(out, value, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

inline cl_int answer(const std::string& text, void* out, std::size_t* size_out) {
  return answer(text.c_str(), text.size() + 1, out, size_out);
}

template <class Number>
requires std::is_integral_v<Number> cl_int answer(Number number, void* out, std::size_t* size_out) {
  return answer(&number, sizeof number, out, size_out);
}

}  // namespace fake
