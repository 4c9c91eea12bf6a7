#include "layer/hooks/extensions.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "layer/hooks/argument_handlers.hpp"
#include "layer/hooks/command_handlers.hpp"
#include "layer/hooks/extension_signatures.hpp"
#include "layer/hooks/hook_table.hpp"
#include "layer/hooks/making_room.hpp"
#include "layer/hooks/object_handlers.hpp"
#include "layer/hooks/program_handlers.hpp"
#include "layer/hooks/query_handlers.hpp"
#include "layer/hooks/unknown_functions.hpp"
#include "layer/hooks/with_heap.hpp"

namespace clleak::layer {
namespace {

using namespace handlers;

template <class Function, class Handler, class Name>
class Extension;

// Each platform's function gets a hook of its own, so a call reaches the one that was looked up.
template <class Result, class... Arguments, class Handler, class Name>
class Extension<Result (*)(Arguments...), Handler, Name> {
 public:
  static constexpr std::size_t parameters = sizeof...(Arguments);

  // Null if there are too many platforms.
  static void* hook_for(void* function) {
    constexpr auto hooks = make_hooks(std::make_index_sequence<most_platforms>());
    for (std::size_t index = 0; index < most_platforms; ++index) {
      void* known = nullptr;
      if (functions[index].compare_exchange_strong(known, function) || known == function)
        return reinterpret_cast<void*>(hooks[index]);
    }
    return nullptr;
  }

 private:
  using Function = Result (*)(Arguments...);
  static constexpr std::size_t most_platforms = 8;

  __attribute__((noinline)) static Result call(std::size_t index, Arguments... arguments) {
    const auto function = reinterpret_cast<Function>(functions[index].load());
    if constexpr (may_need_memory(Name{}())) {
      const auto forward = [function](Arguments... given) {
        return has_quarantine() ? with_room(Name{}(), function, given...) : function(given...);
      };
      return intercept<Handler, Name>(forward, arguments...);
    } else {
      return intercept<Handler, Name>(function, arguments...);
    }
  }

  template <std::size_t index>
  static Result CL_API_CALL hook(Arguments... arguments) {
    return interposer != nullptr ? with_heap<Name>(call, index, arguments...)
                                 : call(index, arguments...);
  }

  template <std::size_t... indexes>
  static constexpr std::array<Function, most_platforms> make_hooks(
      std::index_sequence<indexes...>) {
    return {hook<indexes>...};
  }

  static inline std::array<std::atomic<void*>, most_platforms> functions{};
};

template <class Function, class Handler, class Name>
constexpr ExtensionRule rule(Name name) {
  using Hooks = Extension<Function, Handler, Name>;
  return {name(), Hooks::parameters, Hooks::hook_for};
}

#define EXTENSION(function, ...) rule<signatures::function, __VA_ARGS__>([] { return #function; })

// The calls that record into a command buffer are left alone: their parameters differ between
// drivers. NOLINTNEXTLINE(modernize-avoid-c-arrays): so that the compiler counts the lines
constexpr ExtensionRule rules_by_name[] = {
    EXTENSION(clCreateCommandQueueWithPropertiesKHR, Create<CommandQueue>),
    EXTENSION(clCreateProgramWithILKHR, Create<Program>),
    EXTENSION(clCreateProgramWithDefinedBuiltInKernelsEXP, Create<Sizeless<ObjectType::program>>),
    EXTENSION(clImportMemoryARM, Create<ImportedBuffer>),
    EXTENSION(clCreateBufferWithPropertiesINTEL, Create<Buffer>),
    EXTENSION(clCreateImageWithPropertiesINTEL, Create<Image>),
    EXTENSION(clCreateFromVA_APIMediaSurfaceINTEL, Create<Sizeless<ObjectType::image>>),
    EXTENSION(clSetKernelArgDevicePointerEXT, Fallible<SetAddressArgument>),
    EXTENSION(clEnqueueAcquireGrallocObjectsIMG, Enqueue<>),
    EXTENSION(clEnqueueAcquireVA_APIMediaSurfacesINTEL, Enqueue<>),
    EXTENSION(clEnqueueAcquireExternalMemObjectsKHR, Enqueue<>),
    EXTENSION(clEnqueueMigrateMemObjectEXT, Migrate<>),
    EXTENSION(clEnqueueGenerateMipmapIMG, Enqueue<>),
    EXTENSION(clEnqueueReadHostPipeINTEL, Read),
    EXTENSION(clEnqueueWriteHostPipeINTEL, Write),
    EXTENSION(clEnqueueReleaseGrallocObjectsIMG, HandBack),
    EXTENSION(clEnqueueReleaseVA_APIMediaSurfacesINTEL, HandBack),
    EXTENSION(clEnqueueReleaseExternalMemObjectsKHR, HandBack),

    // Shared memory
    EXTENSION(clSVMAllocWithPropertiesKHR, Create<Svm>),
    EXTENSION(clSVMFreeWithPropertiesKHR, Free<ObjectType::svm>),
    EXTENSION(clEnqueueSVMMemcpyRectPOCL, CopyPointers),
    EXTENSION(clEnqueueSVMMemFillRectPOCL, Fill),
    EXTENSION(clSVMAllocARM, Create<Svm>),
    EXTENSION(clSVMFreeARM, Free<ObjectType::svm>),
    EXTENSION(clSetKernelArgSVMPointerARM, Fallible<SetAddressArgument>),
    EXTENSION(clSetKernelExecInfoARM, Fallible<Use>),
    EXTENSION(clEnqueueSVMFreeARM, EnqueueSvmFree),
    EXTENSION(clEnqueueSVMMemcpyARM, CopyPointers),
    EXTENSION(clEnqueueSVMMemFillARM, Fill),
    EXTENSION(clEnqueueSVMMapARM, MapSvm),
    EXTENSION(clEnqueueSVMUnmapARM, Unmap),
    EXTENSION(clHostMemAllocINTEL, Create<Usm>),
    EXTENSION(clDeviceMemAllocINTEL, Create<Usm>),
    EXTENSION(clSharedMemAllocINTEL, WithOptionalDevice<Create<Usm>>),
    EXTENSION(clMemFreeINTEL, Free<ObjectType::usm>),
    EXTENSION(clMemBlockingFreeINTEL, Free<ObjectType::usm, true>),
    EXTENSION(clGetMemAllocInfoINTEL, Use),
    EXTENSION(clSetKernelArgMemPointerINTEL, Fallible<SetAddressArgument>),
    EXTENSION(clEnqueueMemcpyINTEL, CopyPointers),
    EXTENSION(clEnqueueMemFillINTEL, Fill),
    EXTENSION(clEnqueueMemsetINTEL, Fill),
    EXTENSION(clEnqueueMemAdviseINTEL, Enqueue<1>),
    EXTENSION(clEnqueueMigrateMemINTEL, Migrate<1>),

    // Command buffers
    EXTENSION(clCreateCommandBufferKHR, Create<CommandBuffer>),
    EXTENSION(clRemapCommandBufferKHR, Create<CommandBuffer>),
    EXTENSION(clRetainCommandBufferKHR, Retain),
    EXTENSION(clReleaseCommandBufferKHR, Release),
    EXTENSION(clFinalizeCommandBufferKHR, Use),
    EXTENSION(clGetCommandBufferInfoKHR, Query<>),
    EXTENSION(clEnqueueCommandBufferKHR, EnqueueCommandBuffer),

    // Semaphores
    EXTENSION(clCreateSemaphoreWithPropertiesKHR, Create<Sizeless<ObjectType::semaphore>>),
    EXTENSION(clRetainSemaphoreKHR, Retain),
    EXTENSION(clReleaseSemaphoreKHR, Release),
    EXTENSION(clGetSemaphoreInfoKHR, Query<>),
    EXTENSION(clEnqueueWaitSemaphoresKHR, Sharing),
    EXTENSION(clEnqueueSignalSemaphoresKHR, Sharing),

    // Accelerators
    EXTENSION(clCreateAcceleratorINTEL, Create<Sizeless<ObjectType::accelerator>>),
    EXTENSION(clRetainAcceleratorINTEL, Retain),
    EXTENSION(clReleaseAcceleratorINTEL, Release),
    EXTENSION(clGetAcceleratorInfoINTEL, Query<>),
};

}  // namespace

std::span<const ExtensionRule> extension_rules() { return rules_by_name; }

void* hook_extension(std::string_view name, void* function) {
  if (void* through_layer = through_slot(name, function)) return through_layer;
  const auto* known = std::ranges::find(rules_by_name, name, &ExtensionRule::name);
  if (void* hook = known != std::end(rules_by_name) ? known->hook_for(function) : nullptr)
    return hook;
  return watch_for_calls(name, function);
}

}  // namespace clleak::layer
