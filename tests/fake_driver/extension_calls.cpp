// Shared memory, and the functions that a program looks up by name.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>

#include "device.hpp"
#include "direct3d_names.hpp"
#include "layer/hooks/extension_signatures.hpp"
#include "script.hpp"

namespace fake {
namespace {

void* allocate(size_t size) { return std::calloc(1, size); }

template <class Handle>
Handle create(const void* parent) {
  const auto lock = lock_driver();
  return handle_of<Handle>(make_object(parent));
}

// None of these commands touches its memory, so each is as good as a marker.
cl_int enqueue_marker(cl_command_queue queue, cl_uint count, const cl_event* waits,
                      cl_event* event) {
  return dispatch().clEnqueueMarkerWithWaitList(queue, count, waits, event);
}

cl_int free_memory(cl_context /*context*/, void* pointer) {
  std::free(pointer);
  return CL_SUCCESS;
}

// The memory goes when the command runs, and stays if it is aborted.
cl_int enqueue_free(cl_command_queue queue, cl_uint count, void** pointers,
                    void(CL_CALLBACK* callback)(cl_command_queue, cl_uint, void**, void*),
                    void* /*data*/, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  if (callback != nullptr) give_up("clEnqueueSVMFree takes no callback here");
  const auto lock = lock_driver();
  cl_event own = nullptr;
  const cl_int status = enqueue_marker(queue, wait_count, waits, &own);
  const auto free_all = [command = ref(own), all = std::vector(pointers, pointers + count)] {
    if (command->status == CL_COMPLETE) std::ranges::for_each(all, std::free);
  };
  object(own).status <= CL_COMPLETE ? free_all()
                                    : void(object(own).callbacks.emplace_back(free_all));
  if (event == nullptr) return dispatch().clReleaseEvent(own);
  *event = own;
  return status;
}

// It gives its image the address of `dead`, as an allocator may.
cl_mem convert_image(cl_context /*context*/, cl_mem dead) {
  dispatch().clRetainMemObject(dead);
  return dead;
}

// It succeeds only if it gets the numbers from 1 upwards.
template <class... Numbers>
cl_int count_up(Numbers... numbers) {
  double expected = 0;
  return ((static_cast<double>(numbers) == ++expected) && ...) ? CL_SUCCESS : CL_INVALID_VALUE;
}

// Visits each function for sharing with Direct3D. Those ignore the arguments that they do not name.
void for_each_direct3d(const std::function<void(const Direct3dFunction&, void*)>& visit) {
  const auto share = +[](cl_context context) { return create<cl_mem>(context); };
  const auto hand_over =
      +[](cl_command_queue queue, cl_uint, const cl_mem*, cl_uint count, const cl_event* waits,
          cl_event* event) { return enqueue_marker(queue, count, waits, event); };
  for (const auto& function : direct3d_creators) visit(function, reinterpret_cast<void*>(share));
  for (const auto& function : direct3d_commands)
    visit(function, reinterpret_cast<void*>(hand_over));
}

// Debian 12's headers give these no type.
void add_newer_extensions(std::map<std::string, void*>& functions) {
#define OFFER_NEWER(name, ...) \
  functions[#name] =           \
      reinterpret_cast<void*>(static_cast<clleak::layer::signatures::name>(__VA_ARGS__))
  OFFER_NEWER(clImportMemoryARM,
              [](cl_context context, auto...) { return create<cl_mem>(context); });
  OFFER_NEWER(clCreateProgramWithDefinedBuiltInKernelsEXP,
              [](cl_context context, auto...) { return create<cl_program>(context); });
  OFFER_NEWER(clCreateAcceleratorINTEL,
              [](cl_context context, auto...) { return create<cl_accelerator_intel>(context); });
  OFFER_NEWER(clCreateImageWithPropertiesINTEL, [](cl_context context, auto*, auto... rest) {
    return dispatch().clCreateImage(context, rest...);
  });
  OFFER_NEWER(clRetainAcceleratorINTEL, retain);
  OFFER_NEWER(clReleaseAcceleratorINTEL, release);
  OFFER_NEWER(clSVMAllocARM, dispatch().clSVMAlloc);
  OFFER_NEWER(clSVMFreeARM, dispatch().clSVMFree);
  OFFER_NEWER(clSVMFreeWithPropertiesKHR, [](cl_context context, auto, auto, void* pointer) {
    return free_memory(context, pointer);
  });
  OFFER_NEWER(
      clEnqueueSVMMemcpyRectPOCL,
      [](cl_command_queue queue, cl_bool, void*, const void*, auto*, auto*, auto*, size_t, size_t,
         size_t, size_t, auto... events) { return enqueue_marker(queue, events...); });
  OFFER_NEWER(clEnqueueSVMMemFillARM, dispatch().clEnqueueSVMMemFill);
  OFFER_NEWER(clSetKernelArgDevicePointerEXT, [](auto...) { return CL_SUCCESS; });
  OFFER_NEWER(clEnqueueReadHostPipeINTEL, [](cl_command_queue queue, cl_program, const char*,
                                             cl_bool blocking, void*, size_t, auto... events) {
    const cl_int status = enqueue_marker(queue, events...);
    return blocking != CL_FALSE ? dispatch().clFinish(queue) : status;
  });
}

std::map<std::string, void*> make_extensions() {
  std::map<std::string, void*> functions;
#define OFFER(name, ...) \
  functions[#name] = reinterpret_cast<void*>(static_cast<name##_fn>(__VA_ARGS__))
  OFFER(clCreateCommandQueueWithPropertiesKHR,
        [](cl_context context, auto...) { return create<cl_command_queue>(context); });
  OFFER(clCreateProgramWithILKHR,
        [](cl_context context, auto...) { return create<cl_program>(context); });
  OFFER(clCreateBufferWithPropertiesINTEL, [](cl_context context, auto*, auto... rest) {
    return dispatch().clCreateBuffer(context, rest...);
  });

  const auto allocate_on_device = [](cl_context, cl_device_id, auto*, size_t size, auto...) {
    return allocate(size);
  };
  OFFER(clHostMemAllocINTEL,
        [](cl_context, auto*, size_t size, auto...) { return allocate(size); });
  OFFER(clDeviceMemAllocINTEL, allocate_on_device);
  OFFER(clSharedMemAllocINTEL, allocate_on_device);
  OFFER(clMemFreeINTEL, free_memory);
  OFFER(clMemBlockingFreeINTEL, [](cl_context context, void* pointer) {
    const auto lock = lock_driver();
    finish_flushed_queues();
    return free_memory(context, pointer);
  });
  OFFER(clEnqueueMemFillINTEL, [](cl_command_queue queue, void*, const void*, size_t, size_t,
                                  auto... events) { return enqueue_marker(queue, events...); });

  OFFER(clCreateCommandBufferKHR, [](cl_uint, const cl_command_queue* queues, auto...) {
    return create<cl_command_buffer_khr>(queues[0]);
  });
  OFFER(clRetainCommandBufferKHR, retain);
  OFFER(clReleaseCommandBufferKHR, release);
  OFFER(clFinalizeCommandBufferKHR, [](auto) { return CL_SUCCESS; });
  OFFER(clEnqueueCommandBufferKHR,
        [](cl_uint, cl_command_queue*, cl_command_buffer_khr buffer, auto... events) {
          return enqueue_marker(handle_of<cl_command_queue>(*object(buffer).parent), events...);
        });

  OFFER(clCreateSemaphoreWithPropertiesKHR,
        [](cl_context context, auto...) { return create<cl_semaphore_khr>(context); });
  OFFER(clRetainSemaphoreKHR, retain);
  OFFER(clReleaseSemaphoreKHR, release);
  OFFER(clEnqueueSignalSemaphoresKHR,
        [](cl_command_queue queue, cl_uint, auto*, auto*, auto... events) {
          return enqueue_marker(queue, events...);
        });
  OFFER(clEnqueueWaitSemaphoresKHR,
        [](cl_command_queue queue, cl_uint, auto*, auto*, auto... events) {
          return enqueue_marker(queue, events...);
        });

  add_newer_extensions(functions);
  for_each_direct3d([&](const auto& function, void* code) { functions[function.name] = code; });

  // No release of clleak knows these.
  functions["clCreateBufferFAKE"] = reinterpret_cast<void*>(dispatch().clCreateBuffer);
  functions["clConvertImageAMD"] = reinterpret_cast<void*>(convert_image);
  functions["clEnqueueMarkerFAKE"] = reinterpret_cast<void*>(enqueue_marker);
  functions["clGetEventInfoFAKE"] = reinterpret_cast<void*>(dispatch().clGetEventInfo);
  functions["clEnqueueManyArgumentsFAKE"] =
      reinterpret_cast<void*>(count_up<int, int, int, int, double, int, int, int, int, int, int,
                                       int, int, int, float, int, int, int>);
  for (int number = 0; number < 100; ++number)
    functions["clCreateNumberedFAKE" + std::to_string(number)] = functions["clCreateBufferFAKE"];
  return functions;
}

}  // namespace

void add_extension_calls(cl_icd_dispatch& table) {
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) -> void* {
    static const auto functions = make_extensions();
    return functions.contains(name) ? functions.at(name) : nullptr;
  };
  for_each_direct3d([&](const auto& function, void* code) {
    std::memcpy(reinterpret_cast<char*>(&table) + function.offset, &code, sizeof code);
  });
  table.clSVMAlloc = [](cl_context, cl_svm_mem_flags, size_t size, cl_uint) -> void* {
    const auto lock = lock_driver();
    if (script().memory != 0 && size + bytes_in_buffers() > script().memory) return nullptr;
    return allocate(size);
  };
  table.clSVMFree = [](cl_context context, void* pointer) { free_memory(context, pointer); };
  table.clEnqueueSVMFree = enqueue_free;
  table.clSetKernelArgSVMPointer = [](auto...) { return CL_SUCCESS; };
  table.clEnqueueSVMMap = [](cl_command_queue queue, auto...) {
    return dispatch().clFinish(queue);
  };
  table.clEnqueueSVMUnmap = [](cl_command_queue queue, void*, auto... events) {
    return dispatch().clEnqueueMarkerWithWaitList(queue, events...);
  };
  table.clEnqueueSVMMemFill = [](cl_command_queue queue, void*, const void*, size_t, size_t,
                                 auto... events) { return enqueue_marker(queue, events...); };
}

}  // namespace fake
