// The program's own callbacks. The layer passes the driver its own in their place, since each tells
// the program that some commands have finished.
#pragma once

#include <cstdint>

#include "common/platform/threads.hpp"
#include "layer/calls/driver.hpp"

namespace clleak::layer {

// Marks the calling thread as inside such a callback, for as long as it lives.
class InCallback : ScopeGuard {
 public:
  // With no event, the driver has ordered the callback after commands that the layer cannot name.
  explicit InCallback(cl_event event = nullptr);
  ~InCallback();

  static bool any();
  // The event that a callback gets is valid there, even if the program has released it.
  static bool has(const void* event);
  static bool follows_unknown_commands() { return has(nullptr); }

 private:
  cl_event event_;
  const InCallback* outer_;
};

// Who flushes, for UnflushedWaits. A driver may run a callback on a thread that is still waiting.
inline std::uint64_t flushing_thread() { return InCallback::any() ? 0 : this_thread_id(); }

using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);
template <class Object>
using DestructorCallback = void(CL_CALLBACK*)(Object, void*);

// Each forwards the call that it is named after.
cl_int set_event_callback(cl_event event, cl_int status, EventCallback callback, void* data);
cl_int set_memory_destructor_callback(cl_mem object, DestructorCallback<cl_mem> callback,
                                      void* data);
cl_int set_context_destructor_callback(cl_context object, DestructorCallback<cl_context> callback,
                                       void* data);

using SvmFreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

// Changes the callback and its data to the layer's, unless there is none. Call `unwrap` with the
// changed ones if the driver refuses them.
void wrap(SvmFreeCallback& callback, void*& data);
void unwrap(SvmFreeCallback callback, void* data);

}  // namespace clleak::layer
