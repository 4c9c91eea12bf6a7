#include <unistd.h>

#include <algorithm>
#include <span>

#include "device.hpp"
#include "own_heap.hpp"
#include "script.hpp"
#include "tally.hpp"

namespace fake {
namespace {

enum class Kind { work, outrunning_kernel, blocking, marker, barrier };

cl_int enqueue(cl_command_queue queue, Kind kind, std::vector<Ref> uses, cl_uint count,
               const cl_event* waits, cl_event* event) {
  const auto lock = lock_driver();
  if (event != nullptr && script().events != "yes") {
    if (script().events == "refused") return CL_OUT_OF_RESOURCES;
    if (script().events == "null") *event = nullptr;
    event = nullptr;
  }
  const Ref command = make_object(queue).self;
  const bool in_order = (object(queue).properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  command->is_barrier = in_order || kind == Kind::barrier;
  command->follows_all = in_order || (kind >= Kind::marker && count == 0);
  command->outruns_buffer = kind == Kind::outrunning_kernel;
  command->uses = std::move(uses);
  command->content.assign(script().event_bytes, 1);
  for (const Ref& memory : command->uses) {
    if (script().late_storage != 0 && memory) memory->content.resize(memory->size, 1);
  }
  for (cl_event wait : std::span(waits, count)) command->waits.push_back(ref(wait));
  if (event != nullptr) {
    *event = handle_of<cl_event>(*command);
    ++tally().events;
  } else {
    command->self.reset();
  }
  submit(command);
  if (kind != Kind::blocking) return CL_SUCCESS;
  finish_event(command);
  return status_of_wait();
}

Kind transfer(cl_bool blocking) { return blocking != CL_FALSE ? Kind::blocking : Kind::work; }

void add_enqueues(cl_icd_dispatch& table) {
  table.clEnqueueFillBuffer = [](cl_command_queue queue, cl_mem buffer, const void*, size_t, size_t,
                                 size_t, auto... events) {
    const auto lock = lock_driver();
    lose(script().fill_leak);
    if (script().keeps == "filled") dispatch().clRetainMemObject(buffer);
    return enqueue(queue, Kind::work, {ref(buffer)}, events...);
  };
  const auto read_or_write = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t,
                                size_t, auto*, auto... events) {
    return enqueue(queue, transfer(blocking), {ref(buffer)}, events...);
  };
  table.clEnqueueReadBuffer = read_or_write;
  table.clEnqueueWriteBuffer = read_or_write;
  table.clEnqueueCopyBuffer = [](cl_command_queue queue, cl_mem from, cl_mem to, size_t, size_t,
                                 size_t, auto... events) {
    abort_if_scripted("clEnqueueCopyBuffer");
    return enqueue(queue, Kind::work, {ref(from), ref(to)}, events...);
  };
  table.clEnqueueFillImage = [](cl_command_queue queue, cl_mem image, const void*, const size_t*,
                                const size_t*, auto... events) {
    return enqueue(queue, Kind::work, {ref(image)}, events...);
  };
  table.clEnqueueMigrateMemObjects = [](cl_command_queue queue, cl_uint, const cl_mem* objects,
                                        cl_mem_migration_flags, auto... events) {
    return enqueue(queue, Kind::work, {ref(objects[0])}, events...);
  };
  table.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                cl_map_flags, size_t, size_t size, cl_uint count,
                                const cl_event* waits, cl_event* event, cl_int* error) -> void* {
    const cl_int status = enqueue(queue, transfer(blocking), {ref(buffer)}, count, waits, event);
    if (error != nullptr) *error = status;
    // Room for the program to write to. No command ever reads it.
    const auto lock = lock_driver();
    std::vector<char>& content = object(buffer).content;
    if (content.size() < size) content.resize(size);
    return content.data();
  };
  table.clEnqueueUnmapMemObject = [](cl_command_queue queue, cl_mem buffer, void*, auto... events) {
    return enqueue(queue, Kind::work, {ref(buffer)}, events...);
  };
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint,
                                    const size_t*, const size_t* items, const size_t*,
                                    auto... events) {
    std::vector<Ref> uses = {ref(kernel)};
    for (const auto& [index, argument] : object(kernel).arguments) uses.push_back(argument.lock());
    const bool outruns = std::ranges::any_of(uses, [&](const Ref& used) {
      return used && used->size != 0 && items != nullptr && used->size < *items;
    });
    return enqueue(queue, outruns ? Kind::outrunning_kernel : Kind::work, std::move(uses),
                   events...);
  };
  table.clEnqueueMarkerWithWaitList = [](cl_command_queue queue, auto... events) {
    return enqueue(queue, Kind::marker, {}, events...);
  };
  table.clEnqueueWaitForEvents = [](cl_command_queue queue, auto... list) {
    return enqueue(queue, Kind::barrier, {}, list..., nullptr);
  };
  table.clEnqueueBarrierWithWaitList = [](cl_command_queue queue, auto... events) {
    return enqueue(queue, Kind::barrier, {}, events...);
  };
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  const auto lock = lock_driver();
  cl_int result = CL_SUCCESS;
  for (cl_event handle : std::span(events, count)) {
    const Ref event = ref(handle);
    finish_event(event);
    if (event->status < 0) result = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  return result != CL_SUCCESS ? result : status_of_wait();
}

// A question about an unfinished event flushes its whole queue.
void flush_for_question(cl_event event) {
  if (object(event).status > CL_COMPLETE && flush(object(event).parent)) ++tally().implied_flushes;
}

// The answer comes first: a real device needs time for what has just been flushed.
cl_int event_info(cl_event event, cl_event_info name, size_t /*room*/, void* out, size_t* size) {
  const auto lock = lock_driver();
  if (name == CL_EVENT_REFERENCE_COUNT) return answer(object(event).references, out, size);
  if (name != CL_EVENT_COMMAND_EXECUTION_STATUS) return CL_INVALID_VALUE;
  ++tally().queries;
  answer(object(event).status, out, size);
  flush_for_question(event);
  return CL_SUCCESS;
}

}  // namespace

void add_command_calls(cl_icd_dispatch& table) {
  add_enqueues(table);
  table.clWaitForEvents = wait_for_events;
  table.clGetEventInfo = event_info;
  table.clGetEventProfilingInfo = [](cl_event event, cl_profiling_info, size_t, void* out,
                                     size_t* size) {
    const auto lock = lock_driver();
    return object(event).status == CL_COMPLETE ? answer(cl_ulong{1}, out, size)
                                               : CL_PROFILING_INFO_NOT_AVAILABLE;
  };
  table.clFlush = [](cl_command_queue queue) {
    const auto lock = lock_driver();
    flush(ref(queue));
    return CL_SUCCESS;
  };
  table.clFinish = [](cl_command_queue queue) {
    while (script().hangs != 0) ::pause();
    const auto lock = lock_driver();
    finish_queue(ref(queue));
    return status_of_wait();
  };
  table.clSetUserEventStatus = [](cl_event event, cl_int status) {
    const auto lock = lock_driver();
    set_final_status(ref(event), status);
    return CL_SUCCESS;
  };
  table.clSetEventCallback = [](cl_event handle, cl_int, auto notify, void* data) {
    const auto lock = lock_driver();
    if (script().callbacks == "refused") return CL_INVALID_OPERATION;
    ++tally().callbacks;
    const auto callback = [=, event = ref(handle)] { notify(handle, event->status, data); };
    if (object(handle).status <= CL_COMPLETE) {
      call_back(callback);
    } else {
      object(handle).callbacks.emplace_back(callback);
      flush_for_question(handle);
    }
    return CL_SUCCESS;
  };
}

}  // namespace fake
