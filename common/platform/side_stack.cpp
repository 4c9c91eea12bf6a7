#include "common/platform/side_stack.hpp"

#include <array>
#include <atomic>

namespace clleak {
namespace {

std::array<std::atomic<std::byte*>, 8> spare_memory;

}  // namespace

BorrowedMemory::BorrowedMemory() {
  for (std::atomic<std::byte*>& spare : spare_memory) {
    data_ = spare.exchange(nullptr, std::memory_order_acquire);
    if (data_ != nullptr) return;
  }
  data_ = map();
}

BorrowedMemory::~BorrowedMemory() {
  for (std::atomic<std::byte*>& spare : spare_memory) {
    std::byte* empty = nullptr;
    if (spare.compare_exchange_strong(empty, data_, std::memory_order_release)) return;
  }
  unmap(data_);
}

}  // namespace clleak
