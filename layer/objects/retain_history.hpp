#pragma once

#include <array>
#include <atomic>
#include <utility>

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
    std::uint64_t address = 0;
    const char* function = nullptr;
    std::uintptr_t frame = 0;
    KnownStack stack;
    std::uint32_t* references = nullptr;
    std::uint64_t* counter = nullptr;
  };

  // Returns the counter, or null if there is no room.
  std::uint64_t* count(LedgerWriter& ledger, Index object, Index stack, int change, int times = 1) {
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

  void clear(LedgerWriter& ledger, ledger::ObjectRecord& owner) {
    while (owner.retain_history != 0) {
      auto& entry = ledger.at<Record>(owner.retain_history);
      LedgerWriter::withdraw(entry);
      free_ = std::exchange(owner.retain_history, std::exchange(entry.next, free_));
    }
    last_calls_ = {};
    may_repeat_.store(false, std::memory_order_relaxed);
  }

  void expect_repeat(int change, const Call& call) {
    last_calls_[change > 0 ? 0 : 1] = call;
    may_repeat_.store(true, std::memory_order_relaxed);
  }

  // It needs no lock.
  [[nodiscard]] bool may_repeat() const { return may_repeat_.load(std::memory_order_relaxed); }

  // Counts the call if it is the same as the last and leaves the object alive. Returns its stack,
  // or else 0.
  __attribute__((always_inline)) Index count_repeat(std::uint64_t address, int change,
                                                    const char* function, std::uintptr_t frame) {
    const Call& last = last_calls_[change > 0 ? 0 : 1];
    if (last.address != address || last.function != function || last.frame != frame ||
        *last.references < (change > 0 ? 1U : 2U) || !last.stack.matches())
      return 0;
    *last.references += change;
    ++*last.counter;
    return last.stack.stack;
  }

 private:
  using Record = ledger::RetainReleaseRecord;

  // The stack's entry or a new one, in no list. 0 if there is no room.
  Index take_out(LedgerWriter& ledger, ledger::ObjectRecord& owner, Index object, Index stack) {
    constexpr int most_stacks = 1024;
    int seen = 0;
    for (Index* link = &owner.retain_history; *link != 0;
         link = &ledger.at<Record>(*link).next, ++seen) {
      const auto& entry = ledger.at<Record>(*link);
      if (entry.stack == stack) return std::exchange(*link, entry.next);
    }
    if (seen >= most_stacks) return 0;
    const KeepErrno keep_errno;
    const Index entry =
        free_ != 0 ? std::exchange(free_, ledger.at<Record>(free_).next) : ledger.append<Record>();
    if (entry != 0) LedgerWriter::publish(ledger.at<Record>(entry), {0, object, stack, 0, 0, 0});
    return entry;
  }

  std::atomic<bool> may_repeat_ = false;
  Index free_ = 0;
  std::array<Call, 2> last_calls_;  // the last retain, and the last release
};

}  // namespace clleak::layer
