// When the layer may ask the driver about commands. On some drivers a status query or a callback
// flushes the queue, which can hide the very backlog that is being looked for. docs/drivers.md
// gives the rules.
#pragma once

#include <cstdint>
#include <vector>

#include "layer/commands/asking/sampled_events.hpp"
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
};

// What to do for the next command of a queue that the program is far ahead of.
struct Plan {
  Occasion question = Occasion::none;  // it comes before the command
  bool wants_callback = false;
  bool wants_sample = false;

  [[nodiscard]] bool wants_event() const { return wants_callback || wants_sample; }
};

// The questions about one queue. The caller provides the lock.
class Questions {
 public:
  Questions(Asking asking, const ledger::BacklogRules& rules, ledger::QueueRecord& record,
            CommandLog& log, QueueLoad& load)
      : asking_(asking), rules_(rules), record_(record), log_(log), load_(load) {}

  [[nodiscard]] Asking asking() const { return asking_; }
  SampledEvents& samples() { return samples_; }

  // Call it only while the program is far ahead.
  Plan plan();
  // What the oldest sample would prove if it were unfinished, for the sum of all queues.
  Work provable();

  void add_sample(const KeptEvent& kept, std::vector<KeptEvent>& spent);
  // Takes out those that will never be asked about.
  void take_spent_samples(std::vector<KeptEvent>& spent);
  // The program has flushed the commands before `position`. Returns whether there is anything new
  // to ask about.
  bool count_flush(std::uint64_t position);

  // Takes out the sample to ask about. It has no event if there is none.
  KeptEvent take_sample(Occasion occasion);
  void note_ended(Occasion occasion, bool was_open);
  // Returns what the answer proves.
  Work note_unfinished(Occasion occasion, const KeptEvent& kept);

 private:
  [[nodiscard]] std::uint64_t first_to_ask_about(Occasion occasion) const;
  bool one_answer_can_prove_backlog();
  [[nodiscard]] bool looks_deep() const;

  const Asking asking_;
  const ledger::BacklogRules& rules_;
  ledger::QueueRecord& record_;
  CommandLog& log_;
  QueueLoad& load_;
  SampledEvents samples_;
  std::uint64_t flushed_before_ = 0;  // by the program, or perhaps by a question
  bool has_new_sample_ = false;
  bool waits_for_flush_ = false;  // it is settled, so only a flush makes samples useful again
};

}  // namespace clleak::layer
