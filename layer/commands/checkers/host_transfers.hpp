#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <span>
#include <utility>

#include "common/platform/short_lock.hpp"
#include "layer/commands/checkers/transfer_set.hpp"
#include "layer/commands/commands.hpp"
#include "layer/objects/host_buffers.hpp"

namespace clleak::layer {

// The host memory that unwaited commands read or write.
//
// The source of a write must stay as it is until the program has proof that the write has finished.
// So the layer samples it at the enqueue, and again at the first proof, before the program regains
// control. To compare sooner is always safe, and merely sees less. The layer does that whenever the
// source may legally change from then on.
//
// A source may legally change in these cases:
// - An earlier read, map or native kernel fills it, or it lies in SVM, USM or a CL_MEM_USE_HOST_PTR
//   object. It is not checked.
// - A user event may still hold the write up. The sample is taken once none does.
// - A later read overwrites it, it is unmapped, or a destructor callback frees it. The layer
//   compares just before, and stops watching. It does the same when the program sees a command
//   running, at a command that lets other code or another API go on, and at the launch of a kernel
//   that has a pointer to ordinary memory.
//
// A read into the memory of an earlier, unwaited read is a fault too. It is legal behind a user
// event, or once a write has sent the first result on.
class HostTransfers {
 public:
  HostTransfers(Commands& commands, HostBuffers& host_buffers, Faults& faults,
                const Modules& modules)
      : commands_(commands), host_buffers_(host_buffers), faults_(faults), sampler_(modules) {}

  [[nodiscard]] bool any() const { return any_.load(std::memory_order_acquire); }

  // Call these after a non-blocking enqueue. A fill is any command that may write to the range.
  void add_write(Transfer write);
  void add_read(const Transfer& read);
  void add_fill(CommandId id, AddressRange range);

  // The range may change from now on. If `is_used`, that includes ways to use what a read has put
  // there, which the layer does not see.
  void stop_watching(AddressRange range, bool is_used = true);
  // The same, but commands may have changed it already, and these may still do so.
  void excuse(AddressRange range, std::span<const CommandId> fills);

  // Call it after every wait of the program's.
  void settle();
  // A user event has been set, so the program can no longer fill a source behind that one.
  void sample_gated_writes(CommandId user_event);
  // No wait can reach the queue any more.
  void forget_queue(Index queue);

 private:
  class Comparing;

  // Returns false if it has changed.
  bool compare(const Transfer& write);
  bool settle_write(Transfer& write);
  void report_change(const Transfer& write, Comparison change);
  [[nodiscard]] bool may_have_unseen_cause(AddressRange range) const;
  bool is_filled(AddressRange range);
  void replace_older(TransferSet& set, const Transfer& transfer);
  bool keep(TransferSet& set, const Transfer& transfer);
  void keep_fill(CommandId id, AddressRange range);

  Commands& commands_;
  HostBuffers& host_buffers_;
  Faults& faults_;
  std::atomic<bool> any_ = false;
  // It is held while sources are compared, so that no other thread's wait can return meanwhile.
  Mutex mutex_;
  SourceSampler sampler_;
  TransferSet writes_;
  TransferSet reads_;  // those whose result no command has used
  TransferSet fills_;  // reads included
  // The numbers of the writes that have no sample yet, by a user event that holds them up and by
  // their queue.
  std::map<std::pair<std::uint64_t, Index>, std::list<std::uint64_t>> gated_;
  std::map<Index, std::uint64_t> last_unkept_fill_;  // by queue, if there was no room for some
};

}  // namespace clleak::layer
