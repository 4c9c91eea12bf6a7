#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/asking/questions.hpp"
#include "layer/commands/load/proofs.hpp"
#include "layer/commands/log/indirect_waiters.hpp"

namespace clleak::layer {

// What a queue's driver is known to do.
struct QueueHabits {
  Asking asking = Asking::may_flush;
  // It starts a command that nothing has flushed, at the latest when another queue's wait needs it.
  bool needs_no_flush = false;
};

// One command queue: its lock, and the life of its ledger record. The object outlives the queue,
// and serves the next one that gets the record. CommandLog and Proofs describe the methods that
// have their names.
class Queue {
 public:
  Queue(AllQueues& all, Index index);

  // Each holds the lock. Only ask the log: to change it, use the methods below, which keep the
  // queue's other parts in step.
  Locked<CommandLog> log() { return {mutex_, log_}; }
  Locked<Questions> questions() { return {mutex_, questions_}; }
  Locked<Launches> launches() { return {mutex_, launches_}; }

  [[nodiscard]] Index index() const { return index_; }
  void open(Index stack, bool in_order, QueueHabits habits);
  // The program has no way to the queue any more. It may still wait for the commands through others
  // that depend on them, so the record stays while any is unwaited. In that case it returns the
  // number to pass to `give_up`.
  std::optional<std::uint64_t> close();
  // What some commands of a queue that is given up had to wait for. Whoever waits for those must
  // take that over. The `heir` is empty if it is not known who that is.
  struct Bequest {
    CommandId heir;
    Prerequisites prerequisites;
  };
  // Frees the record of a closed queue all the same. Returns false if news of it is still due.
  //
  // The commands that a wait may yet reach are Waited::perhaps from then on. That ends, for all
  // such queues, with the first wait that reaches one of them: in a chain, that wait is for them
  // all.
  bool give_up(std::uint64_t identity, std::vector<Bequest>& bequests);
  // Returns false if the command is unwaited, but only in the outline.
  bool inherit(std::uint64_t number, std::span<const CommandId> prerequisites);
  void set_in_order(bool in_order);
  bool is_in_order() { return counters::get(record_.in_order) != 0; }
  // One of its commands is in another queue's wait list, or has a callback of the program's.
  // IndirectWaiters::add says what `waiter` is.
  void expect_indirect_wait(std::uint64_t number, CommandId waiter = {});
  [[nodiscard]] bool may_be_waited_indirectly() const { return may_be_waited_indirectly_; }

  // The number that the next command will get.
  [[nodiscard]] std::uint64_t position() const { return position_.load(std::memory_order_relaxed); }
  // Whether it was known to have ended when the process's memory had its peak.
  bool had_ended_at_peak(std::uint64_t number);
  // It seldom needs the lock.
  Waited waited(std::uint64_t number);
  // That is Waited::yes for all commands before this one.
  [[nodiscard]] std::uint64_t surely_waited_before() const;
  CommandSpan take_newly_waited();
  // The commands that are unwaited now become Waited::perhaps. It takes no lock.
  void doubt_waits();
  // If it is false, no unwaited command waits for a user event or for another queue.
  [[nodiscard]] bool may_wait_outside() const {
    return may_wait_outside_.load(std::memory_order_relaxed);
  }

  // The program flushes the commands so far, with clFlush or a call that implies it.
  void note_flush();
  [[nodiscard]] std::uint64_t flushed_before() const { return flushed_before_; }
  [[nodiscard]] bool needs_no_flush() const { return needs_no_flush_; }

  // Only Commands::add should call it, since other queues must hear of the command too.
  CommandId add(NewCommand& command);
  void add_legacy_barrier(const NewCommand& barrier);
  void hold(std::span<const CommandId> users, std::shared_ptr<ReleasedMemory> memory);

  // A wait that names the command itself counts even if it brings no news.
  void learn(Awaited commands, News news, bool is_named, Prerequisites& also);
  void abort(std::uint64_t number, std::vector<CommandSpan>& dropped);
  void add_callback(CommandId id);
  // Brings its figures up to date, after a change to its samples or to a user event.
  void refresh();

  // Launches::copy_for, for each site with unwaited launches. It stops once `room` is 0.
  void copy_unwaited_launches(std::uint32_t failed_wait, std::size_t& room);

  // If these are false, the layer leaves the driver alone. They take no lock.
  [[nodiscard]] bool may_be_far_ahead() const { return is_set_now(far_ahead_); }
  [[nodiscard]] bool may_keep_events() const { return questions_.may_keep_events(); }

  struct Reading {
    std::uint64_t identity;  // differs for each queue that has had the record
    Index stack;
    ledger::SampleRecord::Peaks peaks;
    std::uint64_t enqueued;  // on all the queues that have had the record
    std::uint64_t uses;      // of those; see ledger::SampleRecord
    std::uint64_t unwaited;
  };
  // The peaks since the last reading, even if the queue has gone since.
  Reading take_reading();

 private:
  CommandId add_streak(NewCommand& command);
  void note_waits(const NewCommand& command);
  void bequeath(std::vector<Bequest>& bequests);
  [[nodiscard]] bool was_given_up(std::uint64_t number) const {
    return number < given_up_before_ && number >= given_up_from_ &&
           given_up_in_ == all_.give_up_epoch;
  }
  void after_enqueues();
  void update();
  void save_peak();
  // Runs `change`, which may close commands and returns whether anything changed.
  template <class Change>
  void let_fall(Change change);
  void free_record();

  ShortLock mutex_;
  std::atomic<bool> far_ahead_ = false;
  std::atomic<bool> may_be_waited_indirectly_ = false;
  std::atomic<bool> may_wait_outside_ = false;
  std::atomic<bool> needs_no_flush_ = false;
  bool is_listed_ = false;  // in AllQueues::newly_waited_queues
  enum class State : std::uint8_t { unused, open, closed } state_ = State::unused;
  const Index index_;
  std::atomic<std::uint64_t> position_ = 1;  // a copy of log_.next() that needs no lock
  std::uint64_t next_update_ = 0;            // a position
  std::uint64_t non_uses_ = 0;
  ledger::QueueRecord& record_;
  CommandLog log_;

  AllQueues& all_;
  std::atomic<std::uint64_t> waited_before_ = 1;  // these two are copies from `log_`
  std::atomic<std::uint64_t> unwaited_from_ = 1;
  std::atomic<std::uint64_t> sure_before_ = 0;  // the commands between these two are in doubt
  std::atomic<std::uint64_t> doubted_before_ = 0;
  std::atomic<std::uint64_t> given_up_from_ = 0;
  std::atomic<std::uint64_t> given_up_before_ = 0;
  std::atomic<std::uint64_t> given_up_in_ = 0;  // an AllQueues::give_up_epoch
  std::atomic<std::uint64_t> flushed_before_ = 1;
  IndirectWaiters indirect_waiters_;
  ledger::Nanoseconds opened_ = 0;
  std::uint64_t first_ = 1;  // the first command of the queue that now has the record
  // Saved only when commands are about to end, as a ledger::MemoryShare is.
  std::uint64_t peak_number_ = 0;
  std::uint64_t open_from_at_peak_ = 0;
  Proofs proofs_;
  std::optional<QueueLoad> load_{std::in_place, all_, record_, log_};
  Questions questions_{all_, record_, log_, *load_};
  Launches launches_{all_.ledger, all_.launch_records};
};

}  // namespace clleak::layer
