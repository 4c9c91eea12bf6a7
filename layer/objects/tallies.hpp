#pragma once

#include <utility>

#include "layer/ledger/ledger_writer.hpp"
#include "layer/process/guards.hpp"

namespace clleak::layer {

// The retains and releases of one shard's objects, by stack. The caller provides the lock.
class Tallies {
 public:
  using Record = ledger::TallyRecord;

  static constexpr auto calls_for(int change) {
    return change > 0 ? &Record::retains : &Record::releases;
  }

  // Returns the counter, or null if there is no room.
  std::uint64_t* count(LedgerWriter& ledger, Index object, Index stack,
                       std::uint64_t Record::*calls, int by = 1) {
    auto& owner = ledger.at<ledger::ObjectRecord>(object);
    const Index index = take_out(ledger, owner, object, stack);
    if (index == 0) {
      owner.tallies_cut = 1;
      return nullptr;
    }
    auto& tally = ledger.at<Record>(index);
    tally.next = std::exchange(owner.tallies, index);  // at the front, a loop soon finds it again
    return &(tally.*calls += by);
  }

  void clear(LedgerWriter& ledger, ledger::ObjectRecord& owner) {
    while (owner.tallies != 0) {
      auto& tally = ledger.at<Record>(owner.tallies);
      LedgerWriter::withdraw(tally);
      free_ = std::exchange(owner.tallies, std::exchange(tally.next, free_));
    }
  }

 private:
  // The stack's tally or a new one, in no list. 0 if there is no room.
  Index take_out(LedgerWriter& ledger, ledger::ObjectRecord& owner, Index object, Index stack) {
    constexpr int most_stacks = 1024;
    int seen = 0;
    for (Index* link = &owner.tallies; *link != 0; link = &ledger.at<Record>(*link).next, ++seen) {
      const auto& tally = ledger.at<Record>(*link);
      if (tally.stack == stack) return std::exchange(*link, tally.next);
    }
    if (seen >= most_stacks) return 0;
    const KeepErrno keep_errno;
    const Index tally =
        free_ != 0 ? std::exchange(free_, ledger.at<Record>(free_).next) : ledger.append<Record>();
    if (tally != 0) LedgerWriter::publish(ledger.at<Record>(tally), {0, object, stack, 0, 0, 0});
    return tally;
  }

  Index free_ = 0;
};

}  // namespace clleak::layer
