#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "layer/queues/all_queues.hpp"
#include "layer/queues/in_flight.hpp"
#include "layer/queues/kept_events.hpp"
#include "layer/queues/lead.hpp"
#include "layer/queues/released_memory.hpp"
#include "layer/queues/ticket.hpp"
#include "layer/short_lock.hpp"

namespace clleak::layer {

enum class CommandRole {
  work,
  cleanup,  // an unmap or a free: nothing is lost if the process ends first
  marker,
  barrier,
};

struct NewCommand {
  Index stack = 0;
  Index kernel_name = 0;
  CommandRole role = CommandRole::work;
  bool has_wait_list = false;
  std::vector<Ticket> waits{};  // what is known of that list
  // The queue's position before the driver saw the call. Commands that other threads enqueued
  // after that may be ahead of this one or behind it.
  std::uint64_t position = 0;
};

// What has been learned about a command.
enum class Proof {
  finished,  // and so is everything that it had to wait for
  covered,   // a blocking call stood for it, but does not prove that it finished
  dropped,   // it failed or cannot be followed; this says nothing about other commands
};

// How to learn that a command has finished.
enum class Following {
  own_callback,
  // In a long run on an in-order queue, one callback speaks for the commands before it too.
  later_callback,
  callback_for_the_run,
};

// The commands in flight on one queue. The object outlives the queue and serves the next one that
// gets its record. Methods that settle commands add what those waited for to `also`.
class Queue {
 public:
  Queue(AllQueues& all, Index index);

  void open(Index stack, bool in_order);
  // The program has no way to the queue any more. Its commands are still followed.
  void close();
  void set_in_order(bool in_order);
  bool is_in_order() { return counters::get(record_.in_order) != 0; }
  void flushed();

  // The number that the next command will get.
  [[nodiscard]] std::uint64_t position() const { return position_.load(std::memory_order_relaxed); }
  bool is_in_flight(std::uint64_t number);

  // An empty ticket if there is no room.
  Ticket add(NewCommand command, Following* following = nullptr);
  // clEnqueueBarrier and clEnqueueWaitForEvents: nothing tells when they finish, so they only
  // order the commands that follow.
  void add_fence(const NewCommand& fence);

  void settle(std::uint64_t number, Proof proof, std::vector<Ticket>& also);
  void settle_before(std::uint64_t position, Proof proof, std::vector<Ticket>& also);
  // The program itself waited for the commands before `position`, or saw the last of them finish.
  // Adds to `also` what it has thereby seen of other queues.
  void program_saw(std::uint64_t position, std::vector<Ticket>& also);

  // Drops the commands that wait on any of `failed`, and adds them to it.
  void drop_dependents(std::unordered_set<std::uint64_t>& failed);

  // The program has released memory that these commands of the queue, oldest first, have named.
  void hold(std::span<const Ticket> users, std::shared_ptr<ReleasedMemory> memory);

  // Adds the commands and user events that the command cannot finish without. It skips the queue's
  // commands before `listed_before`, and moves that on.
  void list_prerequisites(std::uint64_t number, std::uint64_t& listed_before,
                          std::vector<Ticket>& list);
  // Its stack and kernel name, if it is in flight.
  std::pair<Index, Index> origin_of(std::uint64_t number);

  KeptEvents& kept_events() { return kept_events_; }
  void count_callback(bool came);
  std::uint64_t depth();

  struct Reading {
    std::uint64_t identity;  // differs for each queue that has had the record
    Index stack;
    ledger::SampleRecord::Peaks peaks;
  };
  // The peaks since the last reading, even if the queue has gone since.
  Reading take_reading();

 private:
  struct Command {
    std::uint64_t number;
    std::uint64_t follows;  // it cannot finish until all commands before this number have
    std::vector<Ticket> waits;
    Sites::Record* site;
    bool matters;
    bool covered = false;
    bool has_no_callback = false;
    bool removed = false;
  };

  [[nodiscard]] Following following_for(const Command& command) const;
  void cover(Command& command);
  void settle_one(Command& command, Proof proof, std::vector<Ticket>& also);
  void settle_earlier(std::uint64_t position, Proof proof, std::vector<Ticket>& also);
  void note_waits(const Command& command, CommandRole role);
  void note_change();

  AllQueues& all_;
  const Index index_;
  ledger::QueueRecord& record_;

  ShortLock mutex_;
  enum class State { unused, open, closed, evidence } state_ = State::unused;
  ledger::Nanoseconds opened_ = 0;
  InFlight<Command> in_flight_;
  Sites sites_;
  std::uint64_t first_ = 1;  // of the queue that now has the record
  std::uint64_t next_ = 1;
  std::atomic<std::uint64_t> position_ = 1;  // a copy that needs no lock
  std::uint64_t follow_each_before_ = 0;
  std::uint64_t covered_before_ = 1;
  // What the next command has to wait for, even on an out-of-order queue.
  std::uint64_t fence_position_ = 0;
  std::vector<Ticket> fence_waits_;
  Ticket last_barrier_;
  KeptEvents kept_events_;

  Lead lead_{1};
  Figures figures_;
  Figures told_;  // to `all_`
  std::optional<LoadTracker> tracker_;
  std::uint64_t last_round_ = 0;                                   // `next_` at the last release
  std::multimap<std::uint64_t, std::shared_ptr<Charge>> charges_;  // by command
};

}  // namespace clleak::layer
