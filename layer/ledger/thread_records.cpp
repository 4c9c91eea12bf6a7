#include "layer/ledger/thread_records.hpp"

#include <algorithm>
#include <span>

namespace clleak::layer {

void ThreadRecords::open(LedgerWriter& ledger) {
  ledger.append<ThreadRecord>(ThreadRecord::capacity - 1);
  table_ = &ledger.at<ThreadRecord>(0);
}

// A callback may have forked. The child then still has to return from the call around it, which
// writes to its record.
void ThreadRecords::abandon() {
  ThreadRecord* const parents = table_.exchange(unread_.data());
  if (parents != unread_.data()) GrowingFile::fill_hole(parents, sizeof unread_);
}

// Nothing tells when a thread ends. So when all the places are taken, the thread that has been out
// of OpenCL for longest loses its own.
CLLEAK_RARE_PATH ThreadRecord& ThreadRecords::find_or_claim() noexcept {
  constexpr std::size_t places = 16;
  ThreadRecord* const table = table_;
  if (table == unread_.data()) return unread_.front();
  const std::uint64_t thread = this_thread_id();
  ThreadRecord* idlest = nullptr;
  for (std::size_t place = 0; place <= places; ++place) {
    ThreadRecord& record =
        table[place == 0 ? 0 : 1 + (home_of(thread) + place - 1) % (1U << home_bits)];
    std::uint64_t owner = counters::get(record.owner);
    if (owner == thread ||
        (owner == 0 && std::atomic_ref(record.owner).compare_exchange_strong(owner, thread)))
      return record;
    if (counters::get(record.call.word) == 0 &&
        (idlest == nullptr || counters::get(record.serial) < counters::get(idlest->serial)))
      idlest = &record;
  }
  if (idlest == nullptr) return unread_.front();
  counters::set(idlest->owner, thread);
  counters::set(idlest->call.stack, Index{0});
  counters::set(idlest->last_failure.call, std::uint64_t{0});
  counters::set(idlest->polls.times, std::uint64_t{0});
  return *idlest;
}

bool ThreadRecords::is_any_in_call() {
  return std::ranges::any_of(
      std::span(table_.load(), ThreadRecord::capacity),
      [](ThreadRecord& record) { return counters::get(record.call.word) != 0; });
}

}  // namespace clleak::layer
