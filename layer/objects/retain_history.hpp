#pragma once

#include <array>
#include <atomic>
#include <utility>

#include "common/platform/short_lock.hpp"
#include "common/platform/threads.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/stacks/known_stack.hpp"

namespace clleak::layer {

// How often each stack retained and released each object of one shard. The report finds a leak's
// suspect from this. The caller provides the lock. `change` is +1 for a retain and -1 for a
// release.
class RetainHistory {
 public:
  // All that it takes to recognise a call and count it again, with no lookup.
  struct Call {
    std::uintptr_t frame = 0;
    KnownStack stack;
    std::uint32_t* references = nullptr;
    std::uint64_t* counter = nullptr;
  };

  // `lock` is the shard's. It is told before the ledger grows.
  explicit RetainHistory(ShortLock& lock) : lock_(lock) {}

  // Returns the counter, or null if there is no room.
  CLLEAK_SIDE_PATH std::uint64_t* count(LedgerWriter& ledger, Index object, Index stack, int change,
                                        int times = 1) {
    auto& owner = ledger.at<ledger::ObjectRecord>(object);
    const Index index = take_out(ledger, owner, object, stack);
    if (index == 0) {
      owner.history_is_cut = 1;
      return nullptr;
    }
    auto& entry = ledger.at<Record>(index);
    // It goes to the front, where a loop soon finds it again.
    entry.next = std::exchange(owner.retain_history, index);
    return &((change > 0 ? entry.retains : entry.releases) += times);
  }

  CLLEAK_SIDE_PATH void clear(LedgerWriter& ledger, ledger::ObjectRecord& owner) {
    while (owner.retain_history != 0) {
      auto& entry = ledger.at<Record>(owner.retain_history);
      LedgerWriter::withdraw(entry);
      free_ = std::exchange(owner.retain_history, std::exchange(entry.next, free_));
    }
    for (Repeat& repeat : repeats_) {
      if (repeat.call.references != &owner.references) continue;
      repeat.call = {};
      repeat.address.store(0, std::memory_order_relaxed);
    }
  }

  void expect_repeat(std::uint64_t address, int change, const Call& call) {
    Repeat& repeat = repeats_[change > 0 ? 0 : 1];
    repeat.call = call;
    repeat.address.store(address, std::memory_order_relaxed);
  }

  // It needs no lock.
  [[nodiscard]] bool may_repeat(std::uint64_t address, int change) const {
    return equals_now(repeats_[change > 0 ? 0 : 1].address, address);
  }

  // Counts the call if it is the same as the last and leaves the object alive. Returns its stack,
  // or else 0. Call it only after `may_repeat`: a frame belongs to one thread, so if that matches
  // too, no other thread has replaced the entry in between.
  CLLEAK_ALWAYS_INLINE Index count_repeat(int change, std::uintptr_t frame) {
    const Call& last = repeats_[change > 0 ? 0 : 1].call;
    if (last.frame != frame || !last.stack.matches() || *last.references < (change > 0 ? 1U : 2U))
      return 0;
    *last.references += change;
    ++*last.counter;
    if (last.stack.stack == 0) __builtin_unreachable();
    return last.stack.stack;
  }

 private:
  using Record = ledger::RetainReleaseRecord;

  // The stack's entry or a new one, in no list. 0 if there is no room.
  Index take_out(LedgerWriter& ledger, ledger::ObjectRecord& owner, Index object, Index stack) {
    // An object that more stacks retain or release has its history cut, and then gets no suspect.
    constexpr int most_stacks = 1024;
    int seen = 0;
    for (Index* link = &owner.retain_history; *link != 0;
         link = &ledger.at<Record>(*link).next, ++seen) {
      const auto& entry = ledger.at<Record>(*link);
      if (entry.stack == stack) return std::exchange(*link, entry.next);
    }
    if (seen >= most_stacks) return 0;
    const KeepErrno keep_errno;
    if (free_ == 0) {
      lock_.stop_spinning();
      free_ = ledger.append_free_list<Record>();
    }
    const Index entry = std::exchange(free_, ledger.at<Record>(free_).next);
    if (entry != 0) LedgerWriter::publish(ledger.at<Record>(entry), {0, object, stack, 0, 0, 0});
    return entry;
  }

  struct Repeat {
    std::atomic<std::uint64_t> address = 0;
    Call call;
  };

  std::array<Repeat, 2> repeats_;  // the last retain, and the last release
  Index free_ = 0;
  ShortLock& lock_;
};

}  // namespace clleak::layer
