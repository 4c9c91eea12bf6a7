// Handles and constants of extensions, which older OpenCL headers lack or keep behind a macro.
#pragma once

#include <CL/cl_icd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): these must be the names that newer headers use
using cl_accelerator_intel = struct _cl_accelerator_intel*;
using cl_command_buffer_khr = struct _cl_command_buffer_khr*;
using cl_semaphore_khr = struct _cl_semaphore_khr*;
// NOLINTEND(bugprone-reserved-identifier)

namespace clleak::layer::extension {

inline constexpr cl_int invalid_accelerator = -1094;
inline constexpr cl_int invalid_command_buffer = -1138;
inline constexpr cl_int invalid_semaphore = -1142;

// With either flag, the host pointer is a small record of Qualcomm's or Xilinx's, not the memory.
inline constexpr cl_mem_flags host_pointer_is_descriptor = 1U << 29U | 1U << 31U;

// What the clGet...Info functions can be asked.
inline constexpr cl_uint accelerator_context = 0x4092;
inline constexpr cl_uint command_buffer_context = 0x1299;
inline constexpr cl_uint command_buffer_queues = 0x1294;
inline constexpr cl_uint memory_device_address = 0x5001;
inline constexpr cl_uint semaphore_context = 0x2039;
inline constexpr cl_uint shared_system_memory = 0x4194;

}  // namespace clleak::layer::extension
