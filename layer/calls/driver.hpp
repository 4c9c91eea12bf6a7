#pragma once

#include <CL/cl_icd.h>

#include <type_traits>

#include "layer/calls/extension_types.hpp"
#include "layer/objects/handle.hpp"

namespace clleak::layer {

// Where calls go on to: the driver, or a layer nearer to it. Set once, before any hook runs.
inline cl_icd_dispatch driver;

// Asks one of the driver's clGet...Info functions. The value stays as it is if that does not say.
template <class Value>
Value info(auto function, auto object, cl_uint name, Value value = {}) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the value may be a handle
  if (function != nullptr) function(object, name, sizeof value, &value, nullptr);
  return value;
}

// Likewise for an answer of any length, which is then empty.
template <class List>
List list_info(auto function, auto object, cl_uint name) {
  size_t size = 0;
  if (function == nullptr || function(object, name, 0, nullptr, &size) != CL_SUCCESS) return {};
  List list;
  list.resize(size / sizeof list[0]);  // NOLINT(bugprone-sizeof-expression)
  return function(object, name, size, list.data(), nullptr) == CL_SUCCESS ? list : List();
}

template <class Value>
Value device_info(cl_device_id device, cl_device_info name) {
  return info<Value>(driver.clGetDeviceInfo, device, name);
}

inline bool is_cpu(cl_device_id device) {
  return (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

inline Handle handle(cl_context object) { return {object, ObjectType::context}; }
inline Handle handle(cl_command_queue object) { return {object, ObjectType::queue}; }
inline Handle handle(cl_mem object) { return {object, ObjectType::buffer}; }
inline Handle handle(cl_sampler object) { return {object, ObjectType::sampler}; }
inline Handle handle(cl_program object) { return {object, ObjectType::program}; }
inline Handle handle(cl_kernel object) { return {object, ObjectType::kernel}; }
inline Handle handle(cl_event object) { return {object, ObjectType::event}; }
inline Handle handle(cl_command_buffer_khr object) { return {object, ObjectType::command_buffer}; }
inline Handle handle(cl_semaphore_khr object) { return {object, ObjectType::semaphore}; }
inline Handle handle(cl_accelerator_intel object) { return {object, ObjectType::accelerator}; }
// A root device is never recorded, so it is simply an unknown handle.
inline Handle handle(cl_device_id object) { return {object, ObjectType::sub_device}; }
inline Handle svm_handle(const void* pointer) { return {pointer, ObjectType::svm}; }

template <class Type>
concept IsHandle = std::is_pointer_v<Type> && requires(Type object) {
  handle(object);
};

}  // namespace clleak::layer
