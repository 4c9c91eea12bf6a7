// The words for a failed call, for the live warning and the report.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/text/numbers.hpp"

namespace clleak {

// The name that the specification gives the code. A vendor's own code has only its number.
inline std::string error_name(std::int32_t code) {
  constexpr std::array from_minus_1 = {"DEVICE_NOT_FOUND",
                                       "DEVICE_NOT_AVAILABLE",
                                       "COMPILER_NOT_AVAILABLE",
                                       "MEM_OBJECT_ALLOCATION_FAILURE",
                                       "OUT_OF_RESOURCES",
                                       "OUT_OF_HOST_MEMORY",
                                       "PROFILING_INFO_NOT_AVAILABLE",
                                       "MEM_COPY_OVERLAP",
                                       "IMAGE_FORMAT_MISMATCH",
                                       "IMAGE_FORMAT_NOT_SUPPORTED",
                                       "BUILD_PROGRAM_FAILURE",
                                       "MAP_FAILURE",
                                       "MISALIGNED_SUB_BUFFER_OFFSET",
                                       "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
                                       "COMPILE_PROGRAM_FAILURE",
                                       "LINKER_NOT_AVAILABLE",
                                       "LINK_PROGRAM_FAILURE",
                                       "DEVICE_PARTITION_FAILED",
                                       "KERNEL_ARG_INFO_NOT_AVAILABLE"};
  constexpr std::array invalid_from_minus_30 = {"VALUE",
                                                "DEVICE_TYPE",
                                                "PLATFORM",
                                                "DEVICE",
                                                "CONTEXT",
                                                "QUEUE_PROPERTIES",
                                                "COMMAND_QUEUE",
                                                "HOST_PTR",
                                                "MEM_OBJECT",
                                                "IMAGE_FORMAT_DESCRIPTOR",
                                                "IMAGE_SIZE",
                                                "SAMPLER",
                                                "BINARY",
                                                "BUILD_OPTIONS",
                                                "PROGRAM",
                                                "PROGRAM_EXECUTABLE",
                                                "KERNEL_NAME",
                                                "KERNEL_DEFINITION",
                                                "KERNEL",
                                                "ARG_INDEX",
                                                "ARG_VALUE",
                                                "ARG_SIZE",
                                                "KERNEL_ARGS",
                                                "WORK_DIMENSION",
                                                "WORK_GROUP_SIZE",
                                                "WORK_ITEM_SIZE",
                                                "GLOBAL_OFFSET",
                                                "EVENT_WAIT_LIST",
                                                "EVENT",
                                                "OPERATION",
                                                "GL_OBJECT",
                                                "BUFFER_SIZE",
                                                "MIP_LEVEL",
                                                "GLOBAL_WORK_SIZE",
                                                "PROPERTY",
                                                "IMAGE_DESCRIPTOR",
                                                "COMPILER_OPTIONS",
                                                "LINKER_OPTIONS",
                                                "DEVICE_PARTITION_COUNT",
                                                "PIPE_SIZE",
                                                "DEVICE_QUEUE",
                                                "SPEC_ID"};
  const auto number = static_cast<std::size_t>(-std::int64_t{code});
  if (number - 1 < from_minus_1.size()) return std::string("CL_") + from_minus_1.at(number - 1);
  if (number - 30 < invalid_from_minus_30.size())
    return std::string("CL_INVALID_") + invalid_from_minus_30.at(number - 30);
  if (code == -72) return "CL_MAX_SIZE_RESTRICTION_EXCEEDED";
  if (code == -1001) return "CL_PLATFORM_NOT_FOUND_KHR";
  return code == 0 ? "NULL" : "error " + std::to_string(code);
}

// "CL_DEVICE_NOT_FOUND (-1)", since a program that prints an error mostly prints its number.
inline std::string error_name_and_number(std::int32_t code) {
  const std::string name = error_name(code);
  return name.starts_with("CL_") ? name + " (" + std::to_string(code) + ")" : name;
}

// "clCreateBuffer of 850.0 MiB failed with CL_OUT_OF_RESOURCES". `error` is from error_name.
inline std::string failure_text(std::string_view call, std::uint64_t bytes,
                                std::string_view error) {
  return std::string(call) + (bytes == 0 ? "" : " of " + byte_size(bytes)) +
         (error == "NULL" ? " returned " : " failed with ") + std::string(error);
}

// Whether released memory that commands may still need is worth a word beside the live memory.
inline bool adds_much(std::uint64_t held_bytes, std::uint64_t live_bytes) {
  return held_bytes >= 1U << 20U && held_bytes >= live_bytes / 8;
}

// "4.0 KiB live and 70.0 MiB released but held by commands"
inline std::string memory_in_use(std::uint64_t live_bytes, std::uint64_t held_bytes) {
  return byte_size(live_bytes) + " live" +
         (adds_much(held_bytes, live_bytes)
              ? " and " + byte_size(held_bytes) + " released but held by commands"
              : "");
}

}  // namespace clleak
