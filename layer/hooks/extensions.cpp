#include "layer/hooks/extensions.hpp"

#include <algorithm>
#include <iterator>

#include "layer/hooks/argument_handlers.hpp"
#include "layer/hooks/command_handlers.hpp"
#include "layer/hooks/extension_hook.hpp"
#include "layer/hooks/hook_table.hpp"
#include "layer/hooks/object_handlers.hpp"
#include "layer/hooks/program_handlers.hpp"
#include "layer/hooks/query_handlers.hpp"
#include "layer/hooks/unknown_functions.hpp"

namespace clleak::layer {
namespace {

using namespace handlers;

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

std::vector<ExtensionRule> extension_rules() {
  std::vector<ExtensionRule> all(std::begin(rules_by_name), std::end(rules_by_name));
  std::ranges::copy(rules_of_this_system(), std::back_inserter(all));
  return all;
}

void* hook_extension(std::string_view name, void* function) {
  if (void* through_layer = through_slot(name, function)) return through_layer;
  for (const auto& table :
       {std::span<const ExtensionRule>(rules_by_name), rules_of_this_system()}) {
    const auto known = std::ranges::find(table, name, &ExtensionRule::name);
    if (void* hook = known != table.end() ? known->hook_for(function) : nullptr) return hook;
  }
  return watch_for_calls(name, function);
}

}  // namespace clleak::layer
