#include "layer/stacks/unwinder.hpp"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "common/platform/linux/helper_process.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/own_memory.hpp"
#include "common/platform/sandbox.hpp"

namespace clleak::layer {
namespace {

std::atomic<bool> frames_are_cached = false;
bool has_libunwind = false;

// Before 1.7 it stops at the first aarch64 frame with a signed return address. Distributions build
// their packages so.
#ifdef __aarch64__
constexpr bool libunwind_is_fit = UNW_VERSION_MAJOR > 1 || UNW_VERSION_MINOR >= 7;
#else
constexpr bool libunwind_is_fit = true;
#endif

// libunwind comes here on first meeting a frame, and when it has to guess at one.
__attribute__((no_sanitize("address", "thread"))) int access_memory(unw_addr_space_t /*space*/,
                                                                    unw_word_t address,
                                                                    unw_word_t* value, int write,
                                                                    void* /*context*/) {
  if (!is_readable_word(address)) return -UNW_EINVAL;
  struct [[gnu::packed]] Unaligned {  // it also reads code
    unw_word_t word;
  };
  auto* target = reinterpret_cast<Unaligned*>(address);  // NOLINT(performance-no-int-to-ptr)
  if (write != 0) {
    target->word = *value;
  } else {
    *value = target->word;
  }
  return 0;
}

}  // namespace

// libunwind opens a pipe as it starts, and tests addresses by writing to it. If the program closed
// those descriptors and reused the numbers, libunwind would read and write the program's files. So
// it starts in a helper, which takes the pipe with it, and tests addresses our way. A sandbox may
// kill for a helper or a pipe, so there the compiler's unwinder does the work.
void prepare_unwinder() {
  has_libunwind = libunwind_is_fit && !is_sandboxed();
  if (!has_libunwind) return;
  run_in_helper_process([] { unw_get_accessors(unw_local_addr_space); });
  unw_get_accessors(unw_local_addr_space)->access_mem = access_memory;
}

bool unwinder_has_cached_frames() { return frames_are_cached; }

std::size_t walk_stack(std::span<void*> addresses) {
  if (!has_libunwind) return unwind_uncached(addresses);
  if (!frames_are_cached) frames_are_cached = true;  // a store each time would slow other threads
  return static_cast<std::size_t>(
      std::max(unw_backtrace(addresses.data(), static_cast<int>(addresses.size())), 0));
}

}  // namespace clleak::layer
