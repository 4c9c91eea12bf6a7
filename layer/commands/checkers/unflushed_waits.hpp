#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <tuple>

#include "common/platform/short_lock.hpp"
#include "layer/commands/commands.hpp"
#include "layer/ledger/distinct_records.hpp"

namespace clleak::layer {

// Finds waits that depend on a command which the program has not flushed. A lazy driver never
// starts that command, so the wait hangs.
//
// That is no fault if another thread flushes the queue later, since a lazy driver would merely wait
// until then. An eager driver may return sooner, so a finding can be taken back after its wait.
// That ends with the waiting thread: whoever flushes afterwards may have been waiting to join it.
//
// A queue is flushed by clFlush, clFinish, a blocking enqueue, clWaitForEvents on any of its
// events, and every clReleaseCommandQueue. A command that the program has seen end needs no flush.
// A program that only polls or uses a callback never blocks, so its missing flush goes unseen.
class UnflushedWaits {
 public:
  UnflushedWaits(LedgerWriter& ledger, Commands& commands)
      : commands_(commands), records_(ledger) {}

  // Whether the step is an event of another queue, which the program has not flushed.
  bool is_unflushed(const Dependency& step);

  // The calling thread is about to wait for these, in the call with that stack.
  void check(const Dependencies& steps, Index wait);
  // Call it after Queue::note_flush. `thread` is 0 for a flush that cannot have waited for any
  // thread to return from its wait.
  void note_flush(Queue& queue, std::uint64_t thread);
  // Whether a flush could still take some finding back.
  [[nodiscard]] bool any_open() const { return any_; }
  // That queue is gone, or that thread is ending. The other is 0.
  void make_final(Index queue, std::uint64_t thread);

 private:
  Commands& commands_;
  std::atomic<bool> any_ = false;
  Mutex mutex_;
  DistinctRecords<ledger::UnflushedWaitRecord> records_;
  // How many may yet be taken back, by the unflushed queue, the thread that waited and the record.
  std::map<std::tuple<Index, std::uint64_t, ledger::UnflushedWaitRecord*>, std::uint64_t> open_;
};

}  // namespace clleak::layer
