#include "layer/stacks/unwinder.hpp"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <libunwind.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "layer/process/helper_process.hpp"

namespace clleak::layer {
namespace {

std::uintptr_t exit_start = 0;
std::size_t exit_size = 0;

// In the C library itself, since the program or a sanitizer may have a function of that name.
void find_exit() {
  void* library = ::dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  void* function = library != nullptr ? ::dlsym(library, "exit") : nullptr;
  Dl_info unused{};
  void* symbol = nullptr;
  if (::dladdr1(function, &unused, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) return;
  exit_start = reinterpret_cast<std::uintptr_t>(function);
  exit_size = static_cast<const Elf64_Sym*>(symbol)->st_size;
}

// The kernel reads the signal set before it rejects the operation, so the error tells.
bool is_readable(unw_word_t address) {
  constexpr int no_such_operation = ~0;
  constexpr std::size_t kernel_set_bytes = 8;
  return address != 0 &&
         ::syscall(SYS_rt_sigprocmask, no_such_operation, address, nullptr, kernel_set_bytes) !=
             0 &&
         errno != EFAULT;
}

// libunwind comes here on first meeting a frame, and when it has to guess at one.
__attribute__((no_sanitize("address", "thread"))) int access_memory(unw_addr_space_t /*space*/,
                                                                    unw_word_t address,
                                                                    unw_word_t* value, int write,
                                                                    void* /*context*/) {
  if (!is_readable(address)) return -UNW_EINVAL;
  struct [[gnu::packed]] Unaligned {  // it also reads code
    unw_word_t word;
  };
  auto* place = reinterpret_cast<Unaligned*>(address);  // NOLINT(performance-no-int-to-ptr)
  if (write != 0) {
    place->word = *value;
  } else {
    *value = place->word;
  }
  return 0;
}

}  // namespace

// libunwind opens a pipe as it starts, and tests addresses by writing to it. If the program closed
// those descriptors and reused the numbers, libunwind would read and write the program's files. So
// it starts in a helper, which takes the pipe with it, and tests addresses our way.
void prepare_unwinder() {
  run_in_helper_process([] { return unw_get_accessors(unw_local_addr_space) == nullptr ? 1 : 0; });
  unw_get_accessors(unw_local_addr_space)->access_mem = access_memory;
  find_exit();
}

bool returns_into_exit(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - 1 - exit_start < exit_size;
}

std::size_t walk_stack(std::span<void*> addresses) {
  return static_cast<std::size_t>(
      std::max(unw_backtrace(addresses.data(), static_cast<int>(addresses.size())), 0));
}

std::size_t walk_stack_uncached(std::span<void*> addresses) {
  std::span<void*> room = addresses;
  const auto visit = [](_Unwind_Context* frame, void* argument) {
    auto& left = *static_cast<std::span<void*>*>(argument);
    const std::uintptr_t address = _Unwind_GetIP(frame);
    if (left.empty() || address == 0) return _URC_END_OF_STACK;
    left.front() = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
    left = left.subspan(1);
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &room);
  return addresses.size() - room.size();
}

}  // namespace clleak::layer
