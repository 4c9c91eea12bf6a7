#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/checkers/unflushed_waits.hpp"
#include "layer/ledger/record_pool.hpp"

namespace clleak::layer {

// Keeps a record in the ledger for each thread that waits, so that a hang can be explained from
// outside. The thread itself can do nothing once it hangs, so the causes are found beforehand.
// Another thread may be just about to remove a cause, so a report on a healthy program can catch it
// in such a wait.
class BlockingCalls {
 public:
  struct Call {
    Index stack = 0;
    ledger::ObjectType type = ledger::ObjectType::queue;
    std::span<const Awaited> awaited{};
    Dependencies own_waits{};  // that are in no queue's log
    // What to show if there is no cause. With no command, it is the first awaited queue.
    ledger::BlockingCallRecord::Command command{};
    // It waits only on some drivers. So it counts as no flush, and is worth no search: its only
    // causes are `own_waits`.
    bool is_release = false;
    // If it is made inside a callback: the origin of that one's event, or zeros if it has none.
    std::optional<ledger::BlockingCallRecord::Command> in_callback_of{};
  };

  BlockingCalls(LedgerWriter& ledger, Commands& commands, UnflushedWaits& unflushed)
      : ledger_(ledger), records_(ledger), commands_(commands), unflushed_(unflushed) {}

  // It also counts the flushes that the call implies, and checks for those that are missing.
  // Returns the record for `leave`, which may be 0.
  Index enter(const Call& call, std::uint64_t flushing_thread);
  void leave(Index index);

  // The program flushes the queue. UnflushedWaits::note_flush says what `thread` is.
  void note_flush(Queue& queue, std::uint64_t thread);
  // Call it after a user event has been set. A wait then shows its next cause, if it has one.
  void drop_removed_causes() {
    if (any_with_causes_) show_present_causes();
  }

 private:
  struct Causes {
    Dependencies steps;
    std::vector<std::size_t> left;  // indexes of steps; the last is the one to show
  };

  void look_for_causes(Index index, const Call& call);
  bool is_cause(const Dependency& step);
  void show_present_causes();
  void show(Index index, const Causes& causes);

  LedgerWriter& ledger_;
  RecordPool<ledger::BlockingCallRecord> records_;
  Commands& commands_;
  UnflushedWaits& unflushed_;
  std::atomic<bool> any_with_causes_ = false;
  Mutex mutex_;
  std::map<Index, Causes> causes_;  // by record
};

}  // namespace clleak::layer
