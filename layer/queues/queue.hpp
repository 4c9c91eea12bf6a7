#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <unordered_set>
#include <utility>
#include <vector>

#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/record_pool.hpp"
#include "layer/queues/climb_tracker.hpp"
#include "layer/queues/ticket.hpp"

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

struct QueueTables {
  explicit QueueTables(LedgerWriter& writer) : ledger(writer) {}

  LedgerWriter& ledger;
  RecordPool<ledger::QueueRecord> queues{ledger};
  RecordPool<ledger::EnqueueSiteRecord> sites{ledger};
};

// The commands in flight on one queue. The object outlives the queue and serves the next one that
// gets its record. Methods that settle commands add what those waited for to `also`.
class Queue {
 public:
  static constexpr std::size_t max_in_flight = std::size_t{1} << 25;

  Queue(QueueTables& tables, Index index);

  void open(Index stack, bool in_order);
  // The program has no way to the queue any more. Its commands are still followed.
  void close();
  void set_in_order(bool in_order);

  // The number that the next command will get.
  std::uint64_t position();

  // An empty ticket if there is no room.
  Ticket add(NewCommand command);
  // clEnqueueBarrier and clEnqueueWaitForEvents: nothing tells when they finish, so they only
  // order the commands that follow.
  void add_fence(const NewCommand& fence);

  void settle(std::uint64_t number, Proof proof, std::vector<Ticket>& also);
  void settle_before(std::uint64_t position, Proof proof, std::vector<Ticket>& also);
  // The program itself waited for the commands before `position`, or saw the last of them finish.
  void program_saw(std::uint64_t position);

  // Drops the commands that wait on any of `failed`, and adds them to it.
  void drop_dependents(std::unordered_set<std::uint64_t>& failed);

 private:
  struct Command {
    std::uint64_t follows;  // it cannot finish until all commands before this number have
    std::vector<Ticket> waits;
    Index site;
    bool matters;
    bool covered;
  };
  using InFlight = std::map<std::uint64_t, Command>;

  Index site_for(const NewCommand& command);
  void cover(Command& command);
  InFlight::iterator settle_one(InFlight::iterator command, Proof proof, std::vector<Ticket>& also);
  void settle_earlier(std::uint64_t position, Proof proof, std::vector<Ticket>& also);
  [[nodiscard]] std::uint64_t lead() const;
  void note_progress();

  QueueTables& tables_;
  const Index index_;
  ledger::QueueRecord& record_;

  std::mutex mutex_;
  enum class State { unused, open, closed } state_ = State::unused;
  bool in_order_ = true;
  InFlight in_flight_;
  std::map<std::pair<Index, Index>, Index> sites_;  // by stack and kernel name
  std::uint64_t first_ = 1;                         // of the queue that now has the record
  std::uint64_t next_ = 1;
  std::uint64_t seen_before_ = 1;
  std::uint64_t covered_before_ = 1;
  // What the next command has to wait for, even on an out-of-order queue.
  std::uint64_t fence_position_ = 0;
  std::vector<Ticket> fence_waits_;
  Ticket last_barrier_;
  ClimbTracker depth_climbs_;
  ClimbTracker lead_climbs_;
};

}  // namespace clleak::layer
