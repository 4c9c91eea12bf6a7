#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "layer/commands/log/command_counts.hpp"
#include "layer/commands/log/command_order.hpp"
#include "layer/commands/log/dependents.hpp"
#include "layer/commands/log/enqueue_sites.hpp"
#include "layer/commands/log/launches.hpp"
#include "layer/commands/log/outline.hpp"
#include "layer/commands/log/released_memory.hpp"
#include "layer/commands/log/streak_list.hpp"
#include "layer/commands/log/user_events.hpp"

namespace clleak::layer {

// What the logs of all queues share.
struct AllLogs {
  LedgerWriter& ledger;
  RecordPool<ledger::EnqueueSiteRecord> site_records{ledger};
  RecordPool<ledger::LaunchRecord> launch_records{ledger};
  UserEvents user_events{ledger};
  Dependents dependents{};
  std::atomic<std::uint64_t> held_bytes = 0;  // what two queues hold counts once
  std::atomic<bool> are_linked = false;       // some command has waited for one on another queue
  // A log calls it when it drops something that a wait could have reached other commands through.
  // Commands::waited says what follows. It takes no lock.
  std::function<void()> lose_track{};
};

// One queue's unwaited commands: what each waits for, whether it is still open, and the released
// memory that it holds. The caller provides the lock.
//
// Commands in a row from one origin are a *streak* and share a record, so a loop only counts. News
// of a command also holds for all that it waited for. Those may be on other queues, so the methods
// that take news add them to `also` for the caller.
class CommandLog {
 public:
  CommandLog(AllLogs& all, Index queue, ledger::QueueRecord& record)
      : all_(all),
        queue_(queue),
        record_(record),
        counts_(record, leads_),
        sites_(all.ledger, all.site_records, queue) {}

  // The number that the next command will get.
  [[nodiscard]] std::uint64_t next() const { return next_; }
  [[nodiscard]] const Work& open() const { return counts_.open(); }
  [[nodiscard]] const Work& unwaited() const { return counts_.unwaited(); }
  [[nodiscard]] std::uint64_t own_bytes() const { return streaks_.resident_bytes(); }
  // Whether the program has waited for all that it has enqueued, legacy barriers included.
  [[nodiscard]] bool is_drained() const {
    return unwaited().commands == 0 && order_.trailing_waits().empty();
  }
  EnqueueSites& sites() { return sites_; }
  ThreadLeads& leads() { return leads_; }

  // Adds the command to the last streak, if it is just like those there. It never allocates.
  bool extend(const NewCommand& command) {
    Streak* streak = growing_;
    if (streak == nullptr || command.stack != streak->origin.site->stack ||
        command.kernel_name != streak->origin.site->kernel_name || command.position != next_ ||
        command.thread != growing_thread_ || command.role != streak->role ||
        !command.waits.empty() || (command.has_own_news && !streak->in_order))
      return false;
    streak->end = ++next_;
    counts_.add_command(streak->origin);
    return true;
  }
  // Starts a streak with the command. Returns false if there is no room.
  bool add(NewCommand& command);
  void add_legacy_barrier(const NewCommand& barrier);
  // The next command must not be taken for one more of the same.
  void end_streak() { growing_ = nullptr; }

  // Returns whether any command was open, or unwaited, and no longer is.
  bool learn(Awaited commands, News news, Prerequisites& also);
  // Drops a command that waits for a failed one, and those that the queue's order puts after it.
  // It adds them to `dropped`.
  void abort(std::uint64_t number, std::vector<CommandSpan>& dropped);
  // The command also waits for these. Returns false if it has no streak with a wait list any more.
  bool add_waits(std::uint64_t number, std::span<const CommandId> others);
  // All the commands that the program's waits have been about since the last call lie in it.
  CommandSpan take_newly_waited() { return std::exchange(newly_waited_, {queue_, UINT64_MAX, 0}); }
  [[nodiscard]] bool has_newly_waited() const { return newly_waited_.end != 0; }
  // Leaves the ledger's counts as they are, and makes the log ready for another queue.
  void forget();

  // The program has released memory that these commands, oldest first, have named. Returns whether
  // that changed any figure.
  bool hold(std::span<const CommandId> users, std::shared_ptr<ReleasedMemory> memory,
            bool starts_round);

  bool is_open(std::uint64_t number);
  // Whether it is open, or was closed with no proof.
  bool may_be_unfinished(std::uint64_t number);
  bool is_unwaited(std::uint64_t number);
  // Whether it is unwaited, and not in the outline.
  bool has_streak(std::uint64_t number) { return find_unwaited(number) != nullptr; }
  // That is false for all commands before the first of these, and true for all from the second on.
  [[nodiscard]] std::uint64_t waited_before() const {
    const std::uint64_t in_streaks = streaks_.size() != 0 ? streaks_.oldest().unwaited_from : next_;
    return outlined_before_ != 0 ? std::min(in_streaks, outlined_from_) : in_streaks;
  }
  [[nodiscard]] std::uint64_t unwaited_from() const { return unwaited_from_; }
  // Its stack and kernel name. They are 0 if it has been waited for, or is in the outline.
  ledger::BlockingCallRecord::Command enqueue_of(std::uint64_t number);
  // No command before this one is open.
  [[nodiscard]] std::uint64_t closed_before() const { return closed_before_; }
  // The open commands from that one on, if none of them has overtaken another.
  Work open_from(std::uint64_t number);

  // The layer has set its callback on the command. Only an out-of-order queue needs to be told.
  void note_callback(std::uint64_t number);
  [[nodiscard]] std::uint64_t open_with_callback() const { return open_with_callback_; }

  // Adds the waits of the awaited commands, and of the unwaited ones that they follow. It skips the
  // queue's commands before `listed_before`, and moves that on.
  void list_dependencies(Awaited awaited, std::uint64_t& listed_before, Dependencies& list);
  // Adds some or all of the pending user events that hold the command up.
  void list_gates(std::uint64_t number, std::vector<CommandId>& events);
  bool waits_for_pending_user_event();

 private:
  // A released object, at the newest open command that names it.
  struct Held {
    std::shared_ptr<ReleasedMemory> memory;
    std::vector<std::uint64_t> earlier_users;  // out of order, they may finish later
    bool starts_round;
  };
  struct Extras {
    std::vector<WaitEntry> waits;
    std::vector<Held> held;
    std::uint64_t unwaited_bytes = 0;
  };
  // News reaches a streak's commands only from the front. So a streak is a single command if that
  // has `waits` or, out of order, news of its own. Memory is held by its last command.
  struct Streak {
    std::uint64_t first;
    std::uint64_t end;
    std::uint64_t follows;  // `first` cannot finish until all commands before this number have
    std::uint64_t unwaited_from;
    std::uint64_t open_from;
    Origin origin;
    std::unique_ptr<Extras> extras;  // null for most
    CommandRole role;
    bool in_order;
    bool has_callback = false;
  };

  static Extras& extras_of(Streak& streak);
  [[nodiscard]] bool names_pending_user_event(const Streak& streak) const;
  Streak* find_open(std::uint64_t number);
  Streak* find_unwaited(std::uint64_t number);
  void list_waits(const Streak& streak, Dependencies& list) const;
  Streak& end_streak_at(Streak& streak, std::uint64_t number);
  void note_wait(std::uint64_t first, std::uint64_t end, News news);
  bool learn_of_one(std::uint64_t number, News news, Prerequisites& also);
  bool learn_before(std::uint64_t position, News news, Prerequisites& also);
  bool advance(Streak& streak, std::uint64_t position, News news, Prerequisites& also);
  void close_extras(Streak& streak, Outcome outcome);
  void attach(Streak& streak, Held held);
  bool advance_outlines(std::uint64_t position, Source source, Prerequisites& also);
  void outline_oldest_streaks();
  bool outline(Streak& streak);

  Streak* growing_ = nullptr;  // the last streak, if it may take more commands
  std::uint64_t growing_thread_ = 0;
  std::uint64_t next_ = 1;

  AllLogs& all_;
  const Index queue_;
  ledger::QueueRecord& record_;
  ThreadLeads leads_;
  CommandCounts counts_;
  StreakList<Streak> streaks_;
  EnqueueSites sites_;
  CommandOrder order_;
  std::uint64_t unwaited_from_ = 1;
  std::uint64_t closed_before_ = 1;
  std::uint64_t finished_before_ = 1;
  std::uint64_t covered_before_ = 1;  // those from `finished_before_` to here may have no proof
  std::uint64_t open_with_callback_ = 0;
  std::uint64_t highest_follows_ = 0;  // no streak's `follows` is higher
  CommandSpan newly_waited_{queue_, UINT64_MAX, 0};

  Outline open_outline_;
  Outline unwaited_outline_;
  // The unwaited commands of the outline lie between these two. It is empty if the second is 0.
  std::uint64_t outlined_from_ = 0;
  std::uint64_t outlined_before_ = 0;
  std::size_t streaks_left_by_outlining_ = 0;

  // What `open_from` last had to add up: the bytes that the commands before that one hold.
  std::uint64_t summed_before_ = 0;
  std::uint64_t summed_bytes_ = 0;
};

}  // namespace clleak::layer
