// The names of object types and bad calls, for the live warnings and the report.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/ledger/layout.hpp"
#include "common/text/numbers.hpp"

namespace clleak {

struct ObjectWords {
  std::string_view name;  // in the JSON report
  std::string_view retain;
  std::string_view release;
};

constexpr ObjectWords words_for(ledger::ObjectType type) {
  using enum ledger::ObjectType;
  const auto memory = [](std::string_view name) {
    return ObjectWords{name, "clRetainMemObject", "clReleaseMemObject"};
  };
  switch (type) {
    case context: return {"context", "clRetainContext", "clReleaseContext"};
    case queue: return {"queue", "clRetainCommandQueue", "clReleaseCommandQueue"};
    case buffer: return memory("buffer");
    case sub_buffer: return memory("sub-buffer");
    case image: return memory("image");
    case pipe: return memory("pipe");
    case sampler: return {"sampler", "clRetainSampler", "clReleaseSampler"};
    case program: return {"program", "clRetainProgram", "clReleaseProgram"};
    case kernel: return {"kernel", "clRetainKernel", "clReleaseKernel"};
    case event: return {"event", "clRetainEvent", "clReleaseEvent"};
    case sub_device: return {"sub-device", "clRetainDevice", "clReleaseDevice"};
    case svm: return {"svm", "", "clSVMFree"};
    case usm: return {"usm", "", "clMemBlockingFreeINTEL"};
    case command_buffer:
      return {"command-buffer", "clRetainCommandBufferKHR", "clReleaseCommandBufferKHR"};
    case semaphore: return {"semaphore", "clRetainSemaphoreKHR", "clReleaseSemaphoreKHR"};
    case accelerator:
      return {"accelerator", "clRetainAcceleratorINTEL", "clReleaseAcceleratorINTEL"};
    case link: break;
  }
  return {};
}

constexpr std::string_view noun_for(std::string_view object) {
  if (object == "svm") return "SVM allocation";
  if (object == "usm") return "USM allocation";
  return object == "command-buffer" ? "command buffer" : object;
}

constexpr const char* name_of(ledger::Misuse misuse) {
  return std::array{"over-release", "use-after-release", "wrong-type", "null-handle"}.at(
      static_cast<std::size_t>(misuse));
}

// What happened in a HostMemoryRecord.
constexpr const char* host_memory_fault(ledger::Reason reason) {
  using enum ledger::Reason;
  switch (reason) {
    case changed: return "the source of a non-blocking write was changed or freed before any wait";
    case changed_on_stack:
      return "the source of a non-blocking write, a local variable, went out of scope or was "
             "changed before any wait";
    case freed: return "the source of a non-blocking write was freed before any wait";
    case read_again:
      return "a non-blocking read was issued again to the same memory, with no wait between";
    case overlap: return "commands use live CL_MEM_USE_HOST_PTR objects that share host memory";
    case released_mapping: return "a transfer uses the mapped pointer of a released object";
    case freed_early:
      return "host memory was freed while a command that needs it was not waited for";
    default: return "host memory was changed, reused or shared while OpenCL needed it";
  }
}

// "3 buffers (384 B)". `object` is the name in the JSON report.
inline std::string amount(std::uint64_t count, std::string_view object, std::uint64_t bytes) {
  const std::string objects = counted(count, noun_for(object));
  return bytes == 0 ? objects : objects + " (" + byte_size(bytes) + ")";
}

}  // namespace clleak
