// When the layer may ask the driver about commands. On some drivers a status query or a callback
// flushes the queue, which can hide the backlog. docs/contributing/drivers.md gives the rules.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "layer/commands/asking/kept_events.hpp"
#include "layer/commands/load/queue_load.hpp"

namespace clleak::layer {

// What it means to ask a queue's driver.
enum class Asking : std::uint8_t { may_flush, is_harmless };

// Why the layer asks for the status of a sampled event.
enum class Occasion : std::uint8_t {
  none,
  poll,            // asking is harmless, and callbacks may be late or missing
  flush,           // the program has just flushed the queue itself
  backlog,         // it may flush, but the one answer can prove a backlog
  spread_backlog,  // likewise, with one answer from each queue
  release,         // the last one flushes the queue, and a callback is then the only way to ask
};

// What to do for the next command of a queue that the program is far ahead of.
struct Plan {
  Occasion question = Occasion::none;  // it comes before the command
  bool wants_callback = false;
  bool wants_sample = false;

  [[nodiscard]] bool wants_event() const { return wants_callback || wants_sample; }
};

// The questions about one queue, and the events to ask about. Those are *samples*, from an
// occasional command, and *allocation users*, from the last few commands that name SVM or USM. The
// caller provides the lock, and must release any event that it gets back.
class Questions {
 public:
  Questions(AllQueues& all, ledger::QueueRecord& record, CommandLog& log, QueueLoad& load)
      : all_(all), record_(record), log_(log), load_(load) {}

  // Starts afresh, for a new queue.
  void open(Asking asking) { state_ = {asking, log_.next()}; }
  [[nodiscard]] Asking asking() const { return state_.asking; }
  // Samples alone will have to do, as on a driver where a callback may flush.
  void do_without_callbacks() { state_.asking = Asking::may_flush; }
  // It needs no lock.
  [[nodiscard]] bool may_keep_events() const { return keeps_.load(std::memory_order_relaxed); }

  // Empty unless the program is far ahead. If it says to ask every queue, the caller must.
  Plan plan(bool may_ask_every_queue);
  // What the oldest sample would prove if it were unfinished, for the sum of all queues.
  Work provable();
  // The program's clFlush has reached that position. Returns whether to ask about the samples now.
  bool offer_free_question(std::uint64_t position);

  std::vector<KeptEvent> add_sample(const KeptEvent& kept);
  // The sample to ask about. It has no event if there is none.
  KeptEvent take_sample(Occasion occasion);
  void note_ended(Occasion occasion, CommandId id);
  // It keeps the sample again if it can. `proven` is raised to what the answer proves.
  KeptEvent note_unfinished(Occasion occasion, const KeptEvent& kept, Work& proven);

  KeptEvent add_allocation_user(const KeptEvent& kept);
  // It has no event if none was kept.
  KeptEvent take_allocation_user(std::uint64_t number);

  // Each includes those before it. An event is spent if it will never be asked about.
  enum class Events : std::uint8_t { spent, samples, all };
  std::vector<KeptEvent> take(Events which);
  [[nodiscard]] int references_to(const void* event) const {
    return samples_.references_to(event) + allocation_users_.references_to(event);
  }

 private:
  struct State {
    Asking asking = Asking::may_flush;
    std::uint64_t first = 0;  // the queue's first command
    // The layer has asked about the commands before this one, or has had a free chance to.
    std::uint64_t asked_before = 0;
    Work progress_at_sample{};
    std::uint64_t spacing = 1;  // it doubles each time that there are too many samples
    bool wants_sample = true;
    bool has_new_sample = false;
    bool waits_for_flush = false;  // it is settled, so only a flush makes samples useful again
  };

  [[nodiscard]] bool is_of_open_queue(CommandId id) const {
    return record_.released == 0 && id.number() >= state_.first;
  }
  [[nodiscard]] std::uint64_t first_to_ask_about(Occasion occasion) const;
  [[nodiscard]] bool sample_is_due() const;
  bool one_answer_can_prove_backlog();
  [[nodiscard]] bool looks_deep() const;

  AllQueues& all_;
  const ledger::BacklogRules& rules_ = all_.rules;
  ledger::QueueRecord& record_;
  CommandLog& log_;
  QueueLoad& load_;
  State state_;
  KeptEvents samples_;
  KeptEvents allocation_users_;
  std::atomic<bool> keeps_ = false;
};

}  // namespace clleak::layer
