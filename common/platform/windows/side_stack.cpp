#include "common/platform/side_stack.hpp"

#include <new>

#include "common/platform/windows/win32.hpp"

namespace clleak {

std::byte* BorrowedMemory::map() {
  void* mapped = ::VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (mapped == nullptr) throw std::bad_alloc();
  return static_cast<std::byte*>(mapped);
}

void BorrowedMemory::unmap(std::byte* data) { ::VirtualFree(data, 0, MEM_RELEASE); }

// Windows refuses to handle an exception on a stack that it does not know. It needs no other: even
// the smallest fibre that it makes can grow to 64 KiB.
void on_side_stack(Callback work) { work(); }

// A switch of fibres keeps these up to date.
AddressRange stack_of_this_thread() {
  const auto* block = std::bit_cast<const NT_TIB*>(this_thread_id());
  return {reinterpret_cast<std::uintptr_t>(block->StackLimit),
          reinterpret_cast<std::uintptr_t>(block->StackBase)};
}

}  // namespace clleak
