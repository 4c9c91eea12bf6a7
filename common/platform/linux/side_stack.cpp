#include "common/platform/side_stack.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <optional>

#include "common/platform/linux/signal_masks.hpp"

// Calls `function(data)` with the stack pointer at `top`. Its frame is an ordinary one with a frame
// pointer, so unwinders and exceptions pass through it. swapcontext would stop them, and makes
// AddressSanitizer print a warning.
extern "C" __attribute__((visibility("hidden"))) void clleak_call_on_stack(
    const void* data, void (*function)(const void*), void* top);

__asm__(R"(
  .pushsection .text.clleak_call_on_stack, "ax", %progbits
  .globl clleak_call_on_stack
  .hidden clleak_call_on_stack
  .type clleak_call_on_stack, %function
  .p2align 4
clleak_call_on_stack:
  .cfi_startproc
)"
#ifdef __x86_64__
        R"(
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
)"
#else
        R"(
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
)"
#endif
        R"(
  ret
  .cfi_endproc
  .size clleak_call_on_stack, . - clleak_call_on_stack
  .popsection
)");

namespace clleak {
namespace {

// It lies below the memory, so that an overflow is a crash and no silent damage.
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

AddressRange ask_for_stack() {
  pthread_attr_t attributes;
  if (::pthread_getattr_np(::pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t size = 0;
  ::pthread_attr_getstack(&attributes, &lowest, &size);
  ::pthread_attr_destroy(&attributes);
  const std::uintptr_t top = reinterpret_cast<std::uintptr_t>(lowest) + size;
  // With no limit, the main thread's is said to reach down to the heap, which may grow into that.
  constexpr std::size_t most_trusted = std::size_t{1} << 32;
  return {top - std::min(size, most_trusted), top};
}

}  // namespace

std::byte* BorrowedMemory::map() {
  void* mapped = ::mmap(nullptr, guard_bytes + size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
  ::mprotect(mapped, guard_bytes, PROT_NONE);
  return static_cast<std::byte*>(mapped) + guard_bytes;
}

void BorrowedMemory::unmap(std::byte* data) { ::munmap(data - guard_bytes, guard_bytes + size); }

void on_side_stack(Callback work) {
  const NoSignals no_signals;
#ifdef __SANITIZE_ADDRESS__
  work();  // after an exception, that sanitizer can clean up only a stack that it knows
#else
  const BorrowedMemory stack;
  clleak_call_on_stack(work.data, work.call, stack.data() + BorrowedMemory::size);
#endif
}

AddressRange stack_of_this_thread() {
  thread_local std::optional<AddressRange> known;
  if (!known) on_side_stack([&] { known = ask_for_stack(); });
  return *known;
}

}  // namespace clleak
