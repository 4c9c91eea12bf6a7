#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "common/platform/address_range.hpp"
#include "common/platform/fences.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/objects/handle.hpp"

namespace clleak::layer {

// The open mappings, counted on the stacks that made them.
class Mappings {
 public:
  explicit Mappings(LedgerWriter& ledger) : ledger_(ledger) {}

  // `bytes` is for the report, which gives the mapping of an image no size.
  void open(Identity object, AddressRange range, Index stack, std::uint64_t bytes);
  void close(Identity object, const void* pointer);
  // The most that the pointer may cover.
  AddressRange range_of(Identity object, const void* pointer);

  [[nodiscard]] bool any() const { return is_set_now(any_); }
  // The object is gone, so those that it still has stay open for good. If the memory was the
  // object's own, the pointers now dangle.
  void abandon(const ledger::ObjectRecord& object, bool owns_memory);

  struct Dangling {
    AddressRange range;
    ledger::ObjectType type;
    // Stacks:
    Index created;
    Index mapped;
    Index released;
  };
  [[nodiscard]] bool any_dangling() const { return any_dangling_.load(std::memory_order_relaxed); }
  std::optional<Dangling> dangling_at(std::uintptr_t address);

 private:
  // Mappings of one size from one stack.
  struct Alike {
    Index stack;
    std::uint64_t bytes;
    std::uintptr_t end;
    std::uint64_t count;
  };

  LedgerWriter& ledger_;
  std::atomic<bool> any_ = false;
  std::atomic<bool> any_dangling_ = false;
  Mutex mutex_;
  std::deque<Dangling> dangling_;  // the latest few
  // By the object's call number and the address. The newest is last, and an unmap closes that one.
  std::map<std::pair<std::uint64_t, std::uintptr_t>, std::vector<Alike>> open_;
};

}  // namespace clleak::layer
