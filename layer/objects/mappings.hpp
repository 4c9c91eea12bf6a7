#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/objects/handle.hpp"

namespace clleak::layer {

// The open mappings, counted on the stacks that made them.
class Mappings {
 public:
  explicit Mappings(LedgerWriter& ledger) : ledger_(ledger) {}

  void open(Identity object, const void* pointer, Index stack, std::uint64_t bytes);
  void close(Identity object, const void* pointer);
  // The object is gone, so those that it still has stay open for good.
  void abandon(std::uint64_t call_number) {
    if (any_.load(std::memory_order_relaxed)) abandon_open(call_number);
  }

 private:
  void abandon_open(std::uint64_t call_number);

  // Mappings of one size from one stack.
  struct Alike {
    Index stack;
    std::uint64_t bytes;
    std::uint64_t count;
  };

  LedgerWriter& ledger_;
  std::atomic<bool> any_ = false;
  Mutex mutex_;
  // By the object's call number and the address. The newest is last, and an unmap closes that one.
  std::map<std::pair<std::uint64_t, std::uintptr_t>, std::vector<Alike>> open_;
};

}  // namespace clleak::layer
