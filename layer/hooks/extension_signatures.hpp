// The types of the extension functions that the layer follows. They are spelled out because no one
// release of the OpenCL headers has them all, and the layer must not depend on which it is built
// with. An enumeration or a property is written as the integer behind it.
#pragma once

#include "layer/calls/extension_types.hpp"

namespace clleak::layer::signatures {

template <class... Middle>
using Command = cl_int (*)(cl_command_queue, Middle..., cl_uint, const cl_event*, cl_event*);
template <class Made, class... Middle>
using Creator = Made (*)(cl_context, Middle..., cl_int*);
template <class Object>
using Count = cl_int (*)(Object);
template <class Object>
using Info = cl_int (*)(Object, cl_uint, size_t, void*, size_t*);

using Properties = const cl_ulong*;
using Triple = const size_t*;  // an origin or a region
using OnMemoryObjects = Command<cl_uint, const cl_mem*>;

#define LIKE(core_function) decltype(cl_icd_dispatch::core_function)

using clCreateCommandQueueWithPropertiesKHR = LIKE(clCreateCommandQueueWithProperties);
using clCreateProgramWithILKHR = LIKE(clCreateProgramWithIL);
using clCreateProgramWithDefinedBuiltInKernelsEXP =
    Creator<cl_program, cl_uint, const cl_device_id*, cl_uint, const void*, const char**,
            const void**, cl_int*>;
using clCreateBufferWithPropertiesINTEL = LIKE(clCreateBufferWithProperties);
using clCreateImageWithPropertiesINTEL = LIKE(clCreateImageWithProperties);
using clImportMemoryARM = Creator<cl_mem, cl_mem_flags, const intptr_t*, void*, size_t>;
using clCreateFromVA_APIMediaSurfaceINTEL = Creator<cl_mem, cl_mem_flags, void*, cl_uint>;
using clSetKernelArgDevicePointerEXT = cl_int (*)(cl_kernel, cl_uint, cl_ulong);
using clEnqueueAcquireVA_APIMediaSurfacesINTEL = OnMemoryObjects;
using clEnqueueReleaseVA_APIMediaSurfacesINTEL = OnMemoryObjects;
using clEnqueueAcquireExternalMemObjectsKHR = OnMemoryObjects;
using clEnqueueReleaseExternalMemObjectsKHR = OnMemoryObjects;
using clEnqueueAcquireGrallocObjectsIMG = OnMemoryObjects;
using clEnqueueReleaseGrallocObjectsIMG = OnMemoryObjects;
using clEnqueueMigrateMemObjectEXT = LIKE(clEnqueueMigrateMemObjects);
using clEnqueueGenerateMipmapIMG = Command<cl_mem, cl_mem, cl_uint, Triple, Triple>;
using clEnqueueReadHostPipeINTEL = Command<cl_program, const char*, cl_bool, void*, size_t>;
using clEnqueueWriteHostPipeINTEL = Command<cl_program, const char*, cl_bool, const void*, size_t>;

using clSVMAllocWithPropertiesKHR = Creator<void*, Properties, cl_uint, size_t>;
using clSVMFreeWithPropertiesKHR = cl_int (*)(cl_context, Properties, cl_bitfield, void*);
using clEnqueueSVMMemcpyRectPOCL =
    Command<cl_bool, void*, const void*, Triple, Triple, Triple, size_t, size_t, size_t, size_t>;
using clEnqueueSVMMemFillRectPOCL =
    Command<void*, Triple, Triple, size_t, size_t, const void*, size_t, size_t>;

using clSVMAllocARM = LIKE(clSVMAlloc);
using clSVMFreeARM = LIKE(clSVMFree);
using clSetKernelArgSVMPointerARM = LIKE(clSetKernelArgSVMPointer);
using clSetKernelExecInfoARM = LIKE(clSetKernelExecInfo);
using clEnqueueSVMFreeARM = LIKE(clEnqueueSVMFree);
using clEnqueueSVMMemcpyARM = LIKE(clEnqueueSVMMemcpy);
using clEnqueueSVMMemFillARM = LIKE(clEnqueueSVMMemFill);
using clEnqueueSVMMapARM = LIKE(clEnqueueSVMMap);
using clEnqueueSVMUnmapARM = LIKE(clEnqueueSVMUnmap);

using clHostMemAllocINTEL = Creator<void*, Properties, size_t, cl_uint>;
using clDeviceMemAllocINTEL = Creator<void*, cl_device_id, Properties, size_t, cl_uint>;
using clSharedMemAllocINTEL = clDeviceMemAllocINTEL;
using clMemFreeINTEL = cl_int (*)(cl_context, void*);
using clMemBlockingFreeINTEL = clMemFreeINTEL;
using clGetMemAllocInfoINTEL = cl_int (*)(cl_context, const void*, cl_uint, size_t, void*, size_t*);
using clSetKernelArgMemPointerINTEL = LIKE(clSetKernelArgSVMPointer);
using clEnqueueMemcpyINTEL = LIKE(clEnqueueSVMMemcpy);
using clEnqueueMemFillINTEL = LIKE(clEnqueueSVMMemFill);
using clEnqueueMemsetINTEL = Command<void*, cl_int, size_t>;
using clEnqueueMemAdviseINTEL = Command<const void*, size_t, cl_uint>;
using clEnqueueMigrateMemINTEL = Command<const void*, size_t, cl_mem_migration_flags>;

using clCreateCommandBufferKHR = cl_command_buffer_khr (*)(cl_uint, const cl_command_queue*,
                                                           Properties, cl_int*);
using clRemapCommandBufferKHR = cl_command_buffer_khr (*)(cl_command_buffer_khr, cl_bool, cl_uint,
                                                          const cl_command_queue*, cl_uint,
                                                          const void*, void*, cl_int*);
using clRetainCommandBufferKHR = Count<cl_command_buffer_khr>;
using clReleaseCommandBufferKHR = Count<cl_command_buffer_khr>;
using clFinalizeCommandBufferKHR = cl_int (*)(cl_command_buffer_khr);
using clGetCommandBufferInfoKHR = Info<cl_command_buffer_khr>;
using clEnqueueCommandBufferKHR = cl_int (*)(cl_uint, cl_command_queue*, cl_command_buffer_khr,
                                             cl_uint, const cl_event*, cl_event*);

using clCreateSemaphoreWithPropertiesKHR = Creator<cl_semaphore_khr, Properties>;
using clRetainSemaphoreKHR = Count<cl_semaphore_khr>;
using clReleaseSemaphoreKHR = Count<cl_semaphore_khr>;
using clGetSemaphoreInfoKHR = Info<cl_semaphore_khr>;
using clEnqueueWaitSemaphoresKHR = Command<cl_uint, const cl_semaphore_khr*, const cl_ulong*>;
using clEnqueueSignalSemaphoresKHR = clEnqueueWaitSemaphoresKHR;

using clCreateAcceleratorINTEL = Creator<cl_accelerator_intel, cl_uint, size_t, const void*>;
using clRetainAcceleratorINTEL = Count<cl_accelerator_intel>;
using clReleaseAcceleratorINTEL = Count<cl_accelerator_intel>;
using clGetAcceleratorInfoINTEL = Info<cl_accelerator_intel>;

#undef LIKE

}  // namespace clleak::layer::signatures
