#include "layer/hooks/hook_table.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "layer/calls/callbacks.hpp"
#include "layer/calls/wait_calls.hpp"
#include "layer/hooks/argument_handlers.hpp"
#include "layer/hooks/command_handlers.hpp"
#include "layer/hooks/extensions.hpp"
#include "layer/hooks/making_room.hpp"
#include "layer/hooks/object_handlers.hpp"
#include "layer/hooks/program_handlers.hpp"
#include "layer/hooks/query_handlers.hpp"
#include "layer/hooks/with_heap.hpp"

namespace clleak::layer {
namespace {

using namespace handlers;

// What the loader gave. Under --quarantine, some slots of `driver` lead here by way of with_room.
cl_icd_dispatch loaders_table;
// Under --heap, each installed slot leads here by way of with_heap.
cl_icd_dispatch plain_hooks;

// A function with the slot's own signature, which hands its arguments to the handler.
template <auto slot, class Handler, class Name>
struct Hook;

template <class Result, class... Arguments, Result (*cl_icd_dispatch::*slot)(Arguments...),
          class Handler, class Name>
struct Hook<slot, Handler, Name> {
  static Result CL_API_CALL call(Arguments... arguments) {
    return intercept<Handler, Name>(driver.*slot, arguments...);
  }
  CLLEAK_HOT_PATH static Result CL_API_CALL call_frequent(Arguments... arguments) {
    return intercept<Handler, Name>(driver.*slot, arguments...);
  }
  static void install(cl_icd_dispatch& hooks) {
    if (driver.*slot == nullptr) return;
    if constexpr (may_need_memory(Name{}())) {
      if (has_quarantine())
        driver.*slot = [](Arguments... arguments) {
          return with_room(Name{}(), loaders_table.*slot, arguments...);
        };
    }
    if constexpr (requires { Handler::is_frequent; }) {
      hooks.*slot = call_frequent;
    } else {
      hooks.*slot = call;
    }
    if (interposer == nullptr) return;
    plain_hooks.*slot = std::exchange(hooks.*slot, [](Arguments... arguments) {
      return with_heap<Name>(plain_hooks.*slot, arguments...);
    });
  }
};

template <auto slot, class Handler, class Name>
constexpr SlotRule hook(std::size_t position, Name name) {
  // Except on Windows, the headers give the slots for Direct3D no function's type.
  if constexpr (std::is_same_v<decltype(slot), void * cl_icd_dispatch::*>) {
    return {name(), position, nullptr};
  } else {
    return {name(), position, Hook<slot, Handler, Name>::install};
  }
}

#define POSITION(function) (offsetof(cl_icd_dispatch, function) / sizeof(void*))
#define HOOK(function, ...) \
  hook<&cl_icd_dispatch::function, __VA_ARGS__>(POSITION(function), [] { return #function; })

// NOLINTNEXTLINE(modernize-avoid-c-arrays): so that the compiler counts the lines
constexpr SlotRule rules[] = {
    // Contexts and devices
    HOOK(clGetPlatformIDs, Search<&ledger::Header::platforms_error>),
    HOOK(clGetDeviceIDs, Search<&ledger::Header::devices_error>),
    HOOK(clCreateContext, Create<Context>),
    HOOK(clCreateContextFromType, Create<Context>),
    HOOK(clRetainContext, Retain),
    HOOK(clReleaseContext, Release),
    HOOK(clSetContextDestructorCallback, SetDestructorCallback),
    HOOK(clCreateSubDevices, CreateMany),
    HOOK(clCreateSubDevicesEXT, CreateMany),
    HOOK(clRetainDevice, Retain),
    HOOK(clRetainDeviceEXT, Retain),
    HOOK(clReleaseDevice, Release),
    HOOK(clReleaseDeviceEXT, Release),

    // Queues
    HOOK(clCreateCommandQueue, Create<CommandQueue>),
    HOOK(clCreateCommandQueueWithProperties, Create<CommandQueue>),
    HOOK(clRetainCommandQueue, Retain),
    HOOK(clReleaseCommandQueue, ReleaseQueue),
    HOOK(clSetCommandQueueProperty, Via<set_command_queue_property>),
    HOOK(clFinish, Via<finish>),
    HOOK(clFlush, Fallible<Via<flush>>),

    // Memory
    HOOK(clCreateBuffer, Frequent<Create<Buffer>>),
    HOOK(clCreateBufferWithProperties, Create<Buffer>),
    HOOK(clCreateSubBuffer, Create<Sizeless<ObjectType::sub_buffer>>),
    HOOK(clCreateImage, Create<Image>),
    HOOK(clCreateImageWithProperties, Create<Image>),
    HOOK(clCreateImage2D, CreateLegacyImage),
    HOOK(clCreateImage3D, CreateLegacyImage),
    HOOK(clCreatePipe, Create<Pipe>),
    HOOK(clCreateFromGLBuffer, Create<Sizeless<ObjectType::buffer>>),
    HOOK(clCreateFromGLTexture, Create<Sizeless<ObjectType::image>>),
    HOOK(clCreateFromGLTexture2D, Create<Sizeless<ObjectType::image>>),
    HOOK(clCreateFromGLTexture3D, Create<Sizeless<ObjectType::image>>),
    HOOK(clCreateFromGLRenderbuffer, Create<Sizeless<ObjectType::image>>),
    HOOK(clCreateFromEGLImageKHR, Create<Sizeless<ObjectType::image>>),
    HOOK(clRetainMemObject, Retain),
    HOOK(clReleaseMemObject, FrequentRelease),
    HOOK(clSetMemObjectDestructorCallback, SetDestructorCallback),
    HOOK(clSVMAlloc, Create<Svm>),
    HOOK(clSVMFree, Free<ObjectType::svm>),

    // Samplers
    HOOK(clCreateSampler, Create<Sizeless<ObjectType::sampler>>),
    HOOK(clCreateSamplerWithProperties, Create<Sizeless<ObjectType::sampler>>),
    HOOK(clRetainSampler, Retain),
    HOOK(clReleaseSampler, Release),

    // Programs and kernels
    HOOK(clCreateProgramWithSource, Create<Program>),
    HOOK(clCreateProgramWithBinary, Create<Program>),
    HOOK(clCreateProgramWithBuiltInKernels, Create<Sizeless<ObjectType::program>>),
    HOOK(clCreateProgramWithIL, Create<Program>),
    HOOK(clLinkProgram, LinkProgram),
    HOOK(clRetainProgram, Retain),
    HOOK(clReleaseProgram, Release),
    HOOK(clCreateKernel, Create<Kernel>),
    HOOK(clCloneKernel, Create<Kernel>),
    HOOK(clCreateKernelsInProgram, CreateMany),
    HOOK(clRetainKernel, Retain),
    HOOK(clReleaseKernel, Release),
    HOOK(clSetKernelArg, Frequent<Fallible<SetArgument>>),
    HOOK(clSetKernelArgSVMPointer, Fallible<SetAddressArgument>),

    // Events
    HOOK(clCreateUserEvent, Create<UserEvent>),
    HOOK(clCreateEventFromGLsyncKHR, Create<Sizeless<ObjectType::event>>),
    HOOK(clCreateEventFromEGLSyncKHR, Create<Sizeless<ObjectType::event>>),
    HOOK(clRetainEvent, Retain),
    HOOK(clReleaseEvent, FrequentRelease),
    HOOK(clWaitForEvents, Via<wait_for_events>),
    HOOK(clGetEventInfo, Query<Via<get_event_info>>),
    HOOK(clGetEventProfilingInfo, Via<get_event_profiling_info>),
    HOOK(clSetEventCallback, Via<set_event_callback>),
    HOOK(clSetUserEventStatus, Via<set_user_event_status>),

    // Commands
    HOOK(clEnqueueReadBuffer, Read),
    HOOK(clEnqueueReadBufferRect, Read),
    HOOK(clEnqueueReadImage, Read),
    HOOK(clEnqueueMapBuffer, Map),
    HOOK(clEnqueueMapImage, Map),
    HOOK(clEnqueueWriteBuffer, Frequent<Write>),
    HOOK(clEnqueueWriteBufferRect, Frequent<Write>),
    HOOK(clEnqueueWriteImage, Write),
    HOOK(clEnqueueSVMMemcpy, CopyPointers),
    HOOK(clEnqueueSVMMap, MapSvm),
    HOOK(clEnqueueCopyBuffer, Enqueue<>),
    HOOK(clEnqueueCopyBufferRect, Enqueue<>),
    HOOK(clEnqueueCopyImage, Enqueue<>),
    HOOK(clEnqueueCopyImageToBuffer, Enqueue<>),
    HOOK(clEnqueueCopyBufferToImage, Enqueue<>),
    HOOK(clEnqueueFillBuffer, Enqueue<>),
    HOOK(clEnqueueFillImage, Enqueue<>),
    HOOK(clEnqueueSVMMemFill, Fill),
    HOOK(clEnqueueMigrateMemObjects, Migrate<>),
    HOOK(clEnqueueSVMMigrateMem, Migrate<1>),
    HOOK(clEnqueueNDRangeKernel, Frequent<Launch>),
    HOOK(clEnqueueTask, Launch),
    HOOK(clEnqueueNativeKernel, Sharing),
    HOOK(clEnqueueAcquireGLObjects, Enqueue<>),
    HOOK(clEnqueueAcquireEGLObjectsKHR, Enqueue<>),
    HOOK(clEnqueueReleaseGLObjects, HandBack),
    HOOK(clEnqueueReleaseEGLObjectsKHR, HandBack),
    HOOK(clEnqueueUnmapMemObject, Unmap),
    HOOK(clEnqueueSVMUnmap, Unmap),
    HOOK(clEnqueueSVMFree, EnqueueSvmFree),
    HOOK(clEnqueueMarker, LegacyMarker),
    HOOK(clEnqueueMarkerWithWaitList, Enqueue<0, CommandRole::marker>),
    HOOK(clEnqueueBarrierWithWaitList, Enqueue<0, CommandRole::barrier>),
    HOOK(clEnqueueBarrier, LegacyBarrier),
    HOOK(clEnqueueWaitForEvents, LegacyBarrier),

    // These calls may give the program a borrowed handle.
    HOOK(clGetDeviceInfo, Query<>),
    HOOK(clGetContextInfo, Query<>),
    HOOK(clGetCommandQueueInfo, Query<>),
    HOOK(clGetMemObjectInfo, Query<>),
    HOOK(clGetImageInfo, Query<>),
    HOOK(clGetSamplerInfo, Query<>),
    HOOK(clGetProgramInfo, Query<>),
    HOOK(clGetKernelInfo, Query<>),
    HOOK(clBuildProgram, Build),
    HOOK(clCompileProgram, Build),

    // These calls take handles and change no reference count.
    HOOK(clGetSupportedImageFormats, Use),
    HOOK(clGetProgramBuildInfo, Use),
    HOOK(clGetGLObjectInfo, Use),
    HOOK(clGetGLTextureInfo, Use),
    HOOK(clGetKernelArgInfo, Use),
    HOOK(clGetPipeInfo, Use),
    HOOK(clSetKernelExecInfo, Fallible<Use>),
    HOOK(clGetDeviceAndHostTimer, Use),
    HOOK(clGetHostTimer, Use),
    HOOK(clSetDefaultDeviceCommandQueue, Use),
    HOOK(clSetProgramReleaseCallback, SetReleaseCallback),
    HOOK(clSetProgramSpecializationConstant, Use),
    HOOK(clGetKernelWorkGroupInfo, WithOptionalDevice<Use>),
    HOOK(clGetKernelSubGroupInfo, WithOptionalDevice<Use>),
    HOOK(clGetKernelSubGroupInfoKHR, WithOptionalDevice<Use>),

    HOOK(clGetExtensionFunctionAddress, LookUp),
    HOOK(clGetExtensionFunctionAddressForPlatform, LookUp),

    // These calls take no object.
    HOOK(clGetPlatformInfo, Use),
    HOOK(clUnloadCompiler, Use),
    HOOK(clUnloadPlatformCompiler, Use),
    HOOK(clGetGLContextInfoKHR, Use),

    // Sharing with Direct3D
    HOOK(clGetDeviceIDsFromD3D10KHR, Use),
    HOOK(clCreateFromD3D10BufferKHR, Create<Sizeless<ObjectType::buffer>>),
    HOOK(clCreateFromD3D10Texture2DKHR, Create<Sizeless<ObjectType::image>>),
    HOOK(clCreateFromD3D10Texture3DKHR, Create<Sizeless<ObjectType::image>>),
    HOOK(clEnqueueAcquireD3D10ObjectsKHR, Enqueue<>),
    HOOK(clEnqueueReleaseD3D10ObjectsKHR, HandBack),
    HOOK(clGetDeviceIDsFromD3D11KHR, Use),
    HOOK(clCreateFromD3D11BufferKHR, Create<Sizeless<ObjectType::buffer>>),
    HOOK(clCreateFromD3D11Texture2DKHR, Create<Sizeless<ObjectType::image>>),
    HOOK(clCreateFromD3D11Texture3DKHR, Create<Sizeless<ObjectType::image>>),
    HOOK(clCreateFromDX9MediaSurfaceKHR, Create<Sizeless<ObjectType::image>>),
    HOOK(clEnqueueAcquireD3D11ObjectsKHR, Enqueue<>),
    HOOK(clEnqueueReleaseD3D11ObjectsKHR, HandBack),
    HOOK(clGetDeviceIDsFromDX9MediaAdapterKHR, Use),
    HOOK(clEnqueueAcquireDX9MediaSurfacesKHR, Enqueue<>),
    HOOK(clEnqueueReleaseDX9MediaSurfacesKHR, HandBack),
};

cl_icd_dispatch installed;  // the loader passes a null slot through

void* in_slot(const cl_icd_dispatch& table, std::size_t slot) {
  void* function = nullptr;
  std::memcpy(&function, reinterpret_cast<const char*>(&table) + slot * sizeof function,
              sizeof function);
  return function;
}

// Loaders' tables differ in length; what is past the end stays null.
cl_icd_dispatch copy_of(const cl_icd_dispatch& table, cl_uint entries) {
  cl_icd_dispatch copy{};
  std::memcpy(&copy, &table, std::min(entries, dispatch_entries) * sizeof(void*));
  return copy;
}

}  // namespace

std::span<const SlotRule> slot_rules() { return rules; }

std::string names_of_functions() {
  std::string names;
  for (const SlotRule& rule : rules) names.append(rule.name).push_back('\0');
  for (const ExtensionRule& rule : extension_rules()) names.append(rule.name).push_back('\0');
  return names;
}

bool can_hook(const cl_icd_dispatch& target, cl_uint entries) {
  const cl_icd_dispatch table = copy_of(target, entries);
  return table.clSetEventCallback != nullptr && table.clRetainEvent != nullptr &&
         table.clReleaseEvent != nullptr && table.clGetEventInfo != nullptr &&
         table.clGetKernelInfo != nullptr && table.clGetMemObjectInfo != nullptr &&
         table.clGetCommandQueueInfo != nullptr;
}

const cl_icd_dispatch& install_hooks(const cl_icd_dispatch& target, cl_uint entries) {
  // A copy, since the Khronos loader frees a lower layer's table at exit.
  driver = loaders_table = copy_of(target, entries);
  for (const SlotRule& rule : rules) {
    if (rule.install != nullptr) rule.install(installed);
  }
  return installed;
}

void* through_slot(std::string_view name, void* function) {
  const auto* rule = std::ranges::find(rules, name, &SlotRule::name);
  if (rule == std::end(rules)) return nullptr;
  if (rule->install == nullptr) return function;
  void* hook = in_slot(installed, rule->slot);
  if (hook == nullptr) return nullptr;  // the loader lacks it, so the function is a driver's
  // A loader with layers gives its own entry point, which comes back through the layer. One behind
  // the stand-in gives the very function that the layer calls.
  return function == in_slot(loaders_table, rule->slot) ? hook : function;
}

}  // namespace clleak::layer
