#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "common/platform/processes.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/commands/commands.hpp"
#include "layer/objects/host_buffers.hpp"

namespace clleak::layer {

// The host memory that unwaited commands read or write.
//
// The source of a write must stay as it is until the program has proof that the write has finished.
// So the layer samples it at the enqueue, and again at the first proof, before the program regains
// control. To compare sooner is always safe, and merely sees less. The layer does that whenever the
// source may legally change from then on, and whenever it has to stop watching.
class HostTransfers {
 public:
  struct Transfer {
    CommandId id;
    AddressRange range;
    std::uint64_t bytes = 0;  // that it transfers
    Index stack = 0;
    ledger::ObjectType type = ledger::ObjectType::buffer;
    bool may_be_gated = false;  // by a pending user event
  };

  HostTransfers(Commands& commands, HostBuffers& host_buffers, Faults& faults)
      : commands_(commands), host_buffers_(host_buffers), faults_(faults) {}

  [[nodiscard]] bool any() const { return any_.load(std::memory_order_acquire); }

  // Call these after a non-blocking enqueue.
  void add_write(const Transfer& write);
  void add_read(const Transfer& read);
  // For any other command that may write to the range.
  void add_fill(CommandId id, AddressRange range);

  // Call it before the driver sees a read into the range.
  void before_read(AddressRange range);
  // The range may be used or changed in ways that the layer does not see.
  void stop_watching(AddressRange range);
  // The same, but commands may have changed it already, and these may still do so.
  void excuse(AddressRange range, std::span<const CommandId> fills);

  // Call it after every wait of the program's.
  void settle() {
    if (any()) settle_waited();
  }
  // No user event is pending any more, so the program can no longer fill a source behind one.
  void sample_gated_writes();
  void forget_queue(Index queue);

 private:
  struct Write : Transfer {
    std::uint32_t hash = 0;  // none yet if it may be gated
  };
  // A command that writes to host memory.
  struct Fill {
    CommandId id;
    AddressRange range;
    Index read = 0;  // its stack, if it is a read and no command has used its result
    bool has_gaps = false;
    bool with_earlier = false;  // it also stands for earlier commands on its queue
  };

  bool take_sample(Write& write);
  void make_room_for_write();
  void compare(const Write& write);
  template <class Select>
  void compare_and_drop(Select select);
  void report_change(const Write& write, int error);
  [[nodiscard]] bool may_have_unseen_cause(AddressRange range) const;
  bool note_use_of_fills(AddressRange range);
  void keep(const Fill& fill);
  void settle_waited();
  void update_any() { any_.store(!writes_.empty() || !fills_.empty(), std::memory_order_release); }

  Commands& commands_;
  HostBuffers& host_buffers_;
  Faults& faults_;
  const int pid_ = this_process();
  std::atomic<bool> any_ = false;
  // It is held while sources are compared, so that no other thread's wait can return meanwhile.
  ShortLock mutex_;
  std::vector<Write> writes_;  // oldest first
  std::vector<Fill> fills_;
};

}  // namespace clleak::layer
