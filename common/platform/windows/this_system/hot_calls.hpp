// What the layer asks of the system in nearly every call. The headers of common/platform say what
// each is for.
#pragma once

#include <cerrno>
#include <cstdint>

namespace clleak::this_system {

// It is the address of the thread's environment block.
inline std::uint64_t thread_id() {
  std::uint64_t block = 0;
  asm("movq %%gs:0x30, %0" : "=r"(block));
  return block;
}

class LastError {
 public:
  void restore() const {
    errno = saved_errno_;
    systems() = saved_;
  }

 private:
  // What GetLastError reads.
  static std::uint32_t& systems() {
    return *reinterpret_cast<std::uint32_t*>(thread_id() + 0x68);  // NOLINT(*-int-to-ptr)
  }

  std::uint32_t saved_ = systems();
  int saved_errno_ = errno;
};

std::int64_t precise_clock();
// The cheaper clocks count from another start.
inline std::int64_t coarse_clock() { return precise_clock(); }
std::int64_t wall_clock();

bool is_about_to_kill_threads();
bool has_killed_threads();

// Asking for the frame's address makes the function save its caller's frame pointer, just below the
// return address. But its own frame pointer need not lead there, as it does on Linux.
__attribute__((always_inline)) inline std::uintptr_t saved_frame_pointer(void* frame, void* cfa) {
  asm volatile("" : : "r"(frame));
  return reinterpret_cast<std::uintptr_t>(cfa) - 2 * sizeof(void*);
}

}  // namespace clleak::this_system

#define CLLEAK_SYSTEMS_FRAME \
  clleak::this_system::saved_frame_pointer(__builtin_frame_address(0), __builtin_dwarf_cfa())
