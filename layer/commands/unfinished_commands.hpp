#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_set>
#include <vector>

#include "layer/commands/all_queues.hpp"
#include "layer/commands/command_order.hpp"
#include "layer/commands/held_memory.hpp"
#include "layer/commands/in_flight.hpp"

namespace clleak::layer {

// One queue's unfinished commands, what each waits for, and the released memory that each holds.
// The caller provides the lock.
//
// A command that has finished proves the same of all that it waited for. Those may be on other
// queues, so the methods that retire commands add them to `also` for the caller to retire.
class UnfinishedCommands {
 public:
  struct Command {
    std::uint64_t number;
    std::uint64_t follows;  // it cannot finish until all commands before this number have
    std::vector<CommandId> waits;
    EnqueueSites::Record* site;
    bool counts_at_exit;
    bool covered = false;
    bool has_no_callback = false;
    bool removed = false;
  };

  UnfinishedCommands(AllQueues& all, Index queue, ledger::QueueRecord& record)
      : user_events_(all.user_events),
        queue_(queue),
        record_(record),
        sites_(all.ledger, all.site_records, queue) {}

  // The number that the next command will get.
  [[nodiscard]] std::uint64_t next() const { return next_; }
  [[nodiscard]] std::uint64_t size() const { return in_flight_.size(); }
  [[nodiscard]] std::uint64_t held_bytes() const { return held_.bytes(); }
  [[nodiscard]] std::uint64_t own_bytes() const { return in_flight_.resident_bytes(); }
  EnqueueSites& sites() { return sites_; }
  CommandOrder& order() { return order_; }
  // Null if it has been retired.
  const Command* find(std::uint64_t number) { return in_flight_.find(number); }
  void trim(std::size_t room_to_keep) { in_flight_.trim(room_to_keep); }

  // Null if there is no room.
  Command* add(NewCommand command);

  // Returns false if it had been retired before.
  bool retire(std::uint64_t number, Outcome outcome, std::vector<CommandId>& also);
  void retire_before(std::uint64_t position, Outcome outcome, std::vector<CommandId>& also);
  // Drops the commands that wait for any of `failed`, and adds them to it.
  void drop_dependents(std::unordered_set<std::uint64_t>& failed);

  // The program has released memory that these commands, oldest first, have named. Returns whether
  // any of them is unfinished, and so holds it.
  bool hold(std::span<const CommandId> users, std::shared_ptr<ReleasedMemory> memory,
            bool starts_round);

  // Adds the commands and user events that the command cannot finish without. It skips the queue's
  // commands before `listed_before`, and moves that on.
  void list_prerequisites(std::uint64_t number, std::uint64_t& listed_before,
                          std::vector<CommandId>& list);

 private:
  void retire_one(Command& command, Outcome outcome, std::vector<CommandId>& also);

  UserEvents& user_events_;
  const Index queue_;
  ledger::QueueRecord& record_;
  InFlight<Command> in_flight_;
  EnqueueSites sites_;
  std::uint64_t next_ = 1;
  std::uint64_t covered_before_ = 1;
  CommandOrder order_;
  HeldMemory held_;
};

}  // namespace clleak::layer
