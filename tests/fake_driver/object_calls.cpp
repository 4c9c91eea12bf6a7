#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "device.hpp"
#include "own_heap.hpp"
#include "script.hpp"
#include "tally.hpp"

namespace fake {
namespace {

// Of cl_ext_buffer_device_address. Buffers of one size get one address, as on two devices they can.
constexpr cl_mem_info memory_device_address = 0x5001;

// Holds the memory objects, so that a kernel argument can be told from a number.
std::map<const void*, std::size_t>& memory_objects() {
  static auto& sizes = *new std::map<const void*, std::size_t>;
  return sizes;
}

template <class Handle>
Handle create(const void* parent, cl_int* error) {
  const auto lock = lock_driver();
  return handle_of<Handle>(make_object(parent, error));
}

std::nullptr_t fail(cl_int code, cl_int* error) {
  if (error != nullptr) *error = code;
  return nullptr;
}

cl_context create_context(cl_int* error) {
  static std::size_t live = 0;
  const auto lock = lock_driver();
  if (script().contexts != 0 && live == script().contexts)
    return fail(script().is_exclusive != 0 ? CL_DEVICE_NOT_AVAILABLE : CL_OUT_OF_HOST_MEMORY,
                error);
  lose(script().context_leak);
  Object& made = make_object(nullptr, error);
  made.content.assign(script().context_bytes, 1);
  ++live;
  made.destructors.emplace_back([] { --live; });
  return handle_of<cl_context>(made);
}

cl_mem create_memory(const void* parent, std::size_t size, cl_int* error) {
  std::size_t& total = bytes_in_buffers();
  const auto lock = lock_driver();
  if ((script().memory != 0 && script().taken + total + size > script().memory) ||
      (script().largest != 0 && size > script().largest && script().grants_more == 0))
    return fail(
        script().full_is_host != 0 ? CL_OUT_OF_HOST_MEMORY : CL_MEM_OBJECT_ALLOCATION_FAILURE,
        error);
  Object& made = make_object(parent, error);
  made.size = size;
  if (script().device == "cpu") made.content.assign(size, 1);
  total += size;
  tally().peak_bytes = std::max(tally().peak_bytes, total);
  if (script().cap != 0 && total > script().cap) static_cast<void>(std::raise(SIGKILL));
  memory_objects()[&made] = size;
  made.destructors.emplace_back(
      [&made] { bytes_in_buffers() -= memory_objects().extract(&made).mapped(); });
  return handle_of<cl_mem>(made);
}

template <class Handle>
void add_counting(cl_int (*&retain_slot)(Handle), cl_int (*&release_slot)(Handle)) {
  retain_slot = retain<Handle>;
  release_slot = release<Handle>;
}

std::size_t stated_size(const Object& memory) {
  if (!memory.is_image || script().image_size.empty()) return memory.size;
  return script().image_size == "padded" ? memory.size + memory.size / 8 : 0;
}

// It lets go of the lock between tries, so that another thread can set a user event.
void wait_until(auto is_done) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    const auto lock = lock_driver();
    run_all();
    if (is_done()) return;
  }
}

cl_int release_memory(cl_mem memory) {
  if (script().release_waits == "memory" && object(memory).references == 1)
    wait_until([&] { return object(memory).weak.use_count() == 1; });
  return release(memory);
}

cl_int release_queue(cl_command_queue queue) {
  if (const auto lock = lock_driver(); lock) flush(ref(queue));
  if (script().release_waits == "queue" && object(queue).references == 1)
    wait_until([&] { return object(queue).pending.empty(); });
  return release(queue);
}

cl_int build_program(cl_program, cl_uint, const cl_device_id*, const char*,
                     void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  if (script().exits == "call") std::exit(1);
  if (script().exits == "thread") std::thread([] { std::exit(1); }).join();
  if (notify != nullptr) notify(nullptr, data);
  return CL_SUCCESS;
}

cl_int argument_info(cl_kernel, cl_uint, cl_kernel_arg_info name, size_t, void* out, size_t* size) {
  if (script().argument_info.empty()) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
  if (name == CL_KERNEL_ARG_ACCESS_QUALIFIER)
    return answer<cl_uint>(CL_KERNEL_ARG_ACCESS_NONE, out, size);
  if (name != CL_KERNEL_ARG_TYPE_QUALIFIER) return CL_INVALID_VALUE;
  return answer<cl_bitfield>(script().argument_info == "const" ? CL_KERNEL_ARG_TYPE_CONST : 0, out,
                             size);
}

void add_memory_calls(cl_icd_dispatch& table) {
  table.clCreateBuffer = [](cl_context context, cl_mem_flags, size_t size, void*, cl_int* error) {
    return create_memory(context, size, error);
  };
  table.clCreateSubBuffer = [](cl_mem buffer, cl_mem_flags, cl_buffer_create_type, const void*,
                               cl_int* error) { return create_memory(buffer, 0, error); };
  table.clCreateImage = [](cl_context context, cl_mem_flags, const cl_image_format*,
                           const cl_image_desc* shape, void*, cl_int* error) {
    cl_mem image = create_memory(context, shape->image_width * shape->image_height * 4, error);
    if (image != nullptr) object(image).is_image = true;
    return image;
  };
  table.clGetMemObjectInfo = [](cl_mem memory, cl_mem_info name, size_t, void* out, size_t* size) {
    const void* parent = object(memory).parent.get();
    if (name == CL_MEM_ASSOCIATED_MEMOBJECT) return answer(&parent, sizeof parent, out, size);
    if (name == memory_device_address) return answer(object(memory).size << 20U, out, size);
    return name == CL_MEM_SIZE ? answer(stated_size(object(memory)), out, size) : CL_INVALID_VALUE;
  };
  table.clSetMemObjectDestructorCallback = [](cl_mem memory, auto notify, void* data) {
    const auto lock = lock_driver();
    // The real one would wait for the device in the release, which the program would notice.
    if (script().device == "intel-gpu" && object(memory).weak.use_count() > 1)
      give_up("a destructor callback on memory in use");
    if (script().version.starts_with("PoCL 7"))
      give_up("a destructor callback, which defers destruction");
    object(memory).destructors.emplace_back([=] { notify(memory, data); });
    return CL_SUCCESS;
  };
}

void add_kernel_calls(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = [](cl_context context, cl_uint, const char**, const size_t*,
                                       cl_int* error) {
    return create<cl_program>(context, error);
  };
  table.clBuildProgram = build_program;
  // The C++ bindings list a program's devices to fetch their build logs.
  table.clGetProgramInfo = [](cl_program, cl_program_info name, size_t, void* /*out*/,
                              size_t* size) {
    return name == CL_PROGRAM_DEVICES ? answer("", 0, nullptr, size) : CL_INVALID_VALUE;
  };
  table.clCreateKernel = [](cl_program program, const char* name, cl_int* error) {
    auto* kernel = create<cl_kernel>(program, error);
    object(kernel).name = name;
    return kernel;
  };
  table.clGetKernelInfo = [](cl_kernel kernel, cl_kernel_info name, size_t, void* out,
                             size_t* size) {
    return name == CL_KERNEL_FUNCTION_NAME ? answer(object(kernel).name, out, size)
                                           : CL_INVALID_VALUE;
  };
  table.clGetKernelArgInfo = argument_info;
  table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    abort_if_scripted("clSetKernelArg");
    const auto lock = lock_driver();
    lose(script().argument_leak);
    const void* handle = nullptr;
    if (value != nullptr && size == sizeof handle) std::memcpy(&handle, value, size);
    object(kernel).arguments[index] = memory_objects().contains(handle) ? ref(handle) : nullptr;
    if (script().keeps == "arguments")
      object(kernel).kept_arguments[index] = object(kernel).arguments[index].lock();
    return CL_SUCCESS;
  };
}

}  // namespace

std::size_t& bytes_in_buffers() {
  static std::size_t total = 0;
  return total;
}

void add_object_calls(cl_icd_dispatch& table) {
  table.clCreateContext = [](auto*, cl_uint, auto*, auto, void*, cl_int* error) {
    return create_context(error);
  };
  table.clCreateContextFromType = [](auto*, cl_device_type type, auto, void*, cl_int* error) {
    return type == CL_DEVICE_TYPE_CUSTOM ? fail(CL_DEVICE_NOT_FOUND, error) : create_context(error);
  };
  table.clCreateCommandQueue = [](cl_context context, cl_device_id,
                                  cl_command_queue_properties properties, cl_int* error) {
    auto* queue = create<cl_command_queue>(context, error);
    object(queue).properties = properties;
    return queue;
  };
  table.clGetCommandQueueInfo = [](cl_command_queue queue, cl_command_queue_info name, size_t,
                                   void* out, size_t* size) {
    const void* context = object(queue).parent.get();
    if (name == CL_QUEUE_CONTEXT) return answer(&context, sizeof context, out, size);
    if (name == CL_QUEUE_DEVICE)
      return dispatch().clGetContextInfo(nullptr, CL_CONTEXT_DEVICES, sizeof context, out, size);
    return name == CL_QUEUE_PROPERTIES ? answer(object(queue).properties, out, size)
                                       : CL_INVALID_VALUE;
  };
  table.clCreateUserEvent = [](cl_context context, cl_int* error) {
    return create<cl_event>(context, error);
  };
  add_memory_calls(table);
  add_kernel_calls(table);
  add_counting(table.clRetainContext, table.clReleaseContext);
  table.clRetainCommandQueue = retain;
  table.clReleaseCommandQueue = release_queue;
  table.clRetainMemObject = retain;
  table.clReleaseMemObject = release_memory;
  table.clRetainProgram = retain;
  table.clReleaseProgram = [](cl_program program) {
    abort_if_scripted("clReleaseProgram");
    return release(program);
  };
  add_counting(table.clRetainKernel, table.clReleaseKernel);
  table.clRetainEvent = [](cl_event event) {
    const auto lock = lock_driver();
    ++tally().event_retains;
    return retain(event);
  };
  table.clReleaseEvent = release;
}

}  // namespace fake
