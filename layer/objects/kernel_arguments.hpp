#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "common/ledger/launch_record.hpp"
#include "common/platform/fences.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/objects/handle.hpp"

namespace clleak::layer {

struct KernelArgument {
  std::uint32_t index = 0;
  ledger::Index created = 0;  // stack
  Identity object;            // with no address and no pointer, the argument is a plain value
  Storage storage;
  const void* pointer = nullptr;  // into an allocation or, with no object, to ordinary memory
  std::uint64_t bytes = 0;
  std::uint64_t reach = 0;  // the bytes that the kernel may use; 0 if that is unknown
  // Of `storage`, whose record may be gone by the time that they are needed.
  ledger::Index storage_created = 0;
  std::uint64_t storage_bytes = 0;
  std::optional<Access> host_access{};  // only if `storage` is among the HostBuffers
};

// The objects that one kernel's arguments name. Setting an argument retains nothing.
class ArgumentSet {
 public:
  // Whether the argument is that object already, as when a loop sets all of them in each pass. With
  // no object, whether it is a plain value.
  bool has(std::uint32_t index, const ledger::ObjectRecord* object) {
    const BriefLockGuard lock(mutex_);
    for (const KernelArgument& argument : arguments_) {
      if (argument.index == index)
        return object != nullptr && argument.object.call_number == object->call_number;
    }
    return object == nullptr;
  }

  void set(const KernelArgument& argument) {
    const std::lock_guard lock(mutex_);
    alive_in_.store(0, std::memory_order_relaxed);
    described_in.store(nullptr, std::memory_order_relaxed);
    std::erase_if(arguments_, [&](const auto& old) { return old.index == argument.index; });
    if (arguments_.size() == arguments_.capacity()) mutex_.stop_spinning();
    if (argument.object.handle.address != nullptr || argument.pointer != nullptr)
      arguments_.push_back(argument);
    is_news_to_host_buffers_.store(true, std::memory_order_relaxed);
    const auto is_shared = [](const KernelArgument& each) {
      return each.pointer != nullptr || each.storage.is_allocation;
    };
    shares_memory_.store(std::ranges::any_of(arguments_, is_shared), std::memory_order_relaxed);
  }

  // Whether some argument is a pointer, or a buffer over an allocation.
  [[nodiscard]] bool shares_memory() const { return is_set_now(shares_memory_); }

  // True once after each change, since to repeat a launch tells HostBuffers nothing new.
  bool take_news_for_host_buffers() {
    return is_news_to_host_buffers_.load(std::memory_order_relaxed) &&
           is_news_to_host_buffers_.exchange(false, std::memory_order_relaxed);
  }

  // Whether `is_alive` holds for each argument. A yes is remembered for that
  // ObjectTable::argument_epoch, so a launch usually looks at no argument. It never waits for the
  // lock, so a no proves nothing.
  template <class IsAlive>
  bool are_all_alive(std::uint64_t epoch, IsAlive is_alive) {
    return alive_in_.load(std::memory_order_relaxed) == epoch || check_each(epoch, is_alive);
  }

  using Arguments = Locked<const std::vector<KernelArgument>>;
  Arguments lock() { return {mutex_, arguments_}; }

  void clear() {
    const std::lock_guard lock(mutex_);
    arguments_.clear();
    shares_memory_ = false;
    described_in = nullptr;
  }

  // The record of the last launch with these very arguments. Another launch may have it by now.
  std::atomic<ledger::LaunchRecord*> described_in = nullptr;

  // These belong to MemoryUsers, which says what they mean.
  std::atomic<ledger::CommandId> last_launch{};
  std::atomic<ledger::Index> last_stack = 0;
  bool is_listed = false;

 private:
  template <class IsAlive>
  CLLEAK_SIDE_PATH bool check_each(std::uint64_t epoch, IsAlive is_alive) {
    if (!mutex_.try_lock()) return false;
    const bool all_alive = std::ranges::all_of(arguments_, is_alive);
    if (all_alive) alive_in_.store(epoch, std::memory_order_relaxed);
    mutex_.unlock_briefly_held();
    return all_alive;
  }

  ShortLock mutex_;
  std::atomic<std::uint64_t> alive_in_ = 0;
  std::atomic<bool> shares_memory_ = false;
  std::atomic<bool> is_news_to_host_buffers_ = false;
  std::vector<KernelArgument> arguments_;
};

// Hands out the sets. A kernel's record has the index of its own, so a launch needs no search, and
// a new kernel at an old address starts afresh.
class KernelArguments {
 public:
  KernelArguments() { chunks_[0] = owned_.emplace_back(std::make_unique<Chunk>()).get(); }

  ArgumentSet& at(ledger::Index index) { return (*chunks_[index / per_chunk])[index % per_chunk]; }

  // One more than the highest index that has been handed out.
  ledger::Index size() {
    const std::lock_guard lock(mutex_);
    return used_;
  }

  // An empty set. 0 if there is no room, and that set must stay empty.
  ledger::Index take() {
    const std::lock_guard lock(mutex_);
    if (!free_.empty()) {
      const ledger::Index index = free_.back();
      free_.pop_back();
      return index;
    }
    if (used_ == ledger::ObjectRecord::capacity) return 0;
    if (used_ % per_chunk == 0)
      chunks_[used_ / per_chunk] = owned_.emplace_back(std::make_unique<Chunk>()).get();
    return used_++;
  }

  void give_back(ledger::Index index) {
    if (index == 0) return;
    at(index).clear();
    const std::lock_guard lock(mutex_);
    free_.push_back(index);
  }

 private:
  static constexpr ledger::Index per_chunk = 256;
  using Chunk = std::array<ArgumentSet, per_chunk>;

  Mutex mutex_;
  ledger::Index used_ = 1;
  std::vector<ledger::Index> free_;
  std::vector<std::unique_ptr<Chunk>> owned_;
  // Fixed, so that `at` needs no lock. It is not zeroed, so the unused part takes no memory.
  std::array<Chunk*, ledger::ObjectRecord::capacity / per_chunk> chunks_;
};

}  // namespace clleak::layer
