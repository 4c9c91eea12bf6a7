#include "layer/process/exit_caller.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "common/platform/own_memory.hpp"
#include "common/platform/signals.hpp"
#include "layer/stacks/exit_frames.hpp"
#include "layer/stacks/known_stack.hpp"

namespace clleak::layer {
namespace {

using ledger::ExitCaller;

std::array<std::atomic<std::uintptr_t>, 32> opencl_code;

// Goes outwards from exit(), to the first frame that is plainly the program's or OpenCL's. Those in
// between may be a compiler that the driver uses, or a library of the program's.
struct ExitSearch {
  Modules& modules;
  int status;
  bool is_past_exit = false;
  ExitCaller caller = ExitCaller::program;

  bool ends_at(const void* return_address) {
    const auto address = std::bit_cast<std::uintptr_t>(return_address);
    if (!is_past_exit) is_past_exit = returns_into_exit(return_address);
    if (!is_past_exit || modules.is_in_c_library(address)) return false;
    const Modules::Owner owner = modules.owner_of(address);
    // It may have a driver linked into it, but then the two cannot be told apart.
    if (owner.is_program) return true;
    if (owner.is_java) {
      // The JVM gives no other sign of the signal, so System.exit(130) looks the same as SIGINT.
      if (std::ranges::count(requests_to_stop, status - 128) != 0)
        caller = ExitCaller::java_for_signal;
      return true;
    }
    if (std::ranges::any_of(opencl_code,
                            [&](const auto& code) { return owner.range.contains(code); }))
      caller = ExitCaller::driver;
    return caller == ExitCaller::driver || owner.has_been_on_a_stack ||
           modules.is_permanent(address);
  }
};

}  // namespace

void note_opencl_code(const void* address) {
  const auto code = std::bit_cast<std::uintptr_t>(address);
  for (std::atomic<std::uintptr_t>& slot : opencl_code) {
    std::uintptr_t known = 0;
    if (slot.compare_exchange_strong(known, code) || known == code) return;
  }
}

// Under an ICD loader, a handle points at a pointer to the driver's table of functions. The second
// of those is clGetPlatformInfo, which every driver has.
const void* drivers_code(const void* handle) {
  const auto follow = [](std::uintptr_t address) {
    return address % sizeof address == 0 && is_readable_word(address) ? word_at(address) : 0;
  };
  const std::uintptr_t table = follow(std::bit_cast<std::uintptr_t>(handle));
  return std::bit_cast<const void*>(follow(table + sizeof table));
}

ExitCaller find_exit_caller(Modules& modules, int status) {
  ExitSearch search{modules, status};
  unwind_until([](const void* address,
                  void* own) { return static_cast<ExitSearch*>(own)->ends_at(address); },
               &search);
  return search.caller;
}

}  // namespace clleak::layer
