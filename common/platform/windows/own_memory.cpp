#include "common/platform/own_memory.hpp"

#include <cstring>

#include "common/platform/windows/win32.hpp"

// Copies at least one byte, and returns false if that faults. GCC has no __try, so this is what one
// would compile to. ReadProcessMemory takes a thousand times as long, and under Wine it also reads
// pages that have been given back.
extern "C" bool clleak_guarded_copy(void* to, std::uintptr_t from, std::size_t bytes);
extern "C" void clleak_guarded_copy_failed();

__asm__(R"(
  .text
  .globl clleak_guarded_copy
  .seh_proc clleak_guarded_copy
clleak_guarded_copy:
  .seh_handler clleak_on_fault, @except
  .seh_endprologue
  nop
1:
  movzbl -1(%rdx,%r8), %eax
  mov %al, -1(%rcx,%r8)
  dec %r8
  jnz 1b
  mov $1, %eax
  ret
clleak_guarded_copy_failed:
  xor %eax, %eax
  ret
  .seh_endproc
)");

extern "C" __attribute__((used)) EXCEPTION_DISPOSITION clleak_on_fault(EXCEPTION_RECORD* /*fault*/,
                                                                       void* /*frame*/,
                                                                       CONTEXT* context,
                                                                       void* /*dispatcher*/) {
  context->Rip = reinterpret_cast<DWORD64>(&clleak_guarded_copy_failed);
  return ExceptionContinueExecution;
}

namespace clleak {

bool is_readable_word(std::uintptr_t address) {
  // A debugger stops at each fault, so the addresses that can never be mapped get none.
  constexpr std::uintptr_t lowest = 0x10000;
  constexpr std::uintptr_t end = std::uintptr_t{1} << 47U;
  std::uint64_t word = 0;
  return address >= lowest && address < end && clleak_guarded_copy(&word, address, sizeof word);
}

bool KernelReader::copy(AddressRange range) {
  return clleak_guarded_copy(copy_.data(), range.start, range.bytes());
}

Comparison KernelReader::compare(std::uintptr_t address, std::span<const std::byte> expected) {
  if (expected.empty()) return Comparison::same;
  if (!copy({address, address + expected.size()})) return Comparison::gone;
  return std::memcmp(copy_.data(), expected.data(), expected.size()) == 0 ? Comparison::same
                                                                          : Comparison::changed;
}

// It keeps nothing between two reads.
void KernelReader::finish() {}

}  // namespace clleak
