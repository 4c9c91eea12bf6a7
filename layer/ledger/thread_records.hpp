// Finds the calling thread's record. Every call needs it, so this takes no lock and makes no call.
// A thread_local would cost a call into the dynamic linker, since the layer is loaded late.
#pragma once

#include <array>
#include <atomic>

#include "common/ledger/thread_record.hpp"
#include "common/platform/fences.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/threads.hpp"
#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

using ledger::ThreadRecord;

// The first thread to call has record 0. Each other has one at or soon after its home.
class ThreadRecords {
 public:
  static void open(LedgerWriter& ledger);
  // Call it in a forked child, which does not inherit the ledger.
  static void abandon();

  // With no ledger or no room, it is one that nobody reads.
  CLLEAK_ALWAYS_INLINE static ThreadRecord& own() {
    ThreadRecord* const table = table_.load(std::memory_order_acquire);
    const std::uint64_t thread = this_thread_id();
    if (equals_now(table->owner, thread)) [[likely]]
      return *table;
    ThreadRecord& home = table[1 + home_of(thread)];
    return equals_now(home.owner, thread) ? home : find_or_claim();
  }

  static bool is_any_in_call();

 private:
  static constexpr unsigned home_bits = 9;
  static_assert(1 + (1U << home_bits) == ThreadRecord::capacity);

  static std::size_t home_of(std::uint64_t thread) {
    return static_cast<std::uint32_t>(thread) * 0x9e3779b1U >> (32 - home_bits);
  }
  static ThreadRecord& find_or_claim() noexcept;

  static inline std::array<ThreadRecord, ThreadRecord::capacity> unread_{};
  static inline std::atomic<ThreadRecord*> table_ = unread_.data();
};

}  // namespace clleak::layer
