#pragma once

#include <algorithm>
#include <cstdint>
#include <list>

#include "layer/commands/log/command_log.hpp"

namespace clleak::layer {

// Which of one queue's open commands are known to be unfinished, with no question to the driver.
// The caller provides the lock.
//
// There are two proofs. A *gate* is a command that waits for a pending user event, and that all
// later ones must follow. And a command is unfinished until the layer's callback on it comes.
class Proofs {
 public:
  [[nodiscard]] bool has_gate() const { return !gates_.empty(); }

  void add_gate(std::uint64_t number, CommandId user_event) {
    if (gates_.empty() || gates_.back().user_event != user_event)
      gates_.push_back({number, user_event});
  }

  // Call it when a user event has been set or released, or commands have been closed.
  void drop_opened_gates(UserEvents& user_events, const CommandLog& log) {
    while (has_gate() && (gates_.front().number < log.closed_before() ||
                          !user_events.holds_up(gates_.front().user_event)))
      gates_.pop_front();
  }

  void add_callback(std::uint64_t number, CommandLog& log) {
    if (!log.is_open(number)) return;
    if (!awaits_callback(log)) first_callback_ = number;
    last_callback_ = std::max(last_callback_, number);
    log.note_callback(number);
  }

  Work proven(CommandLog& log, bool in_order) const {
    const bool by_callback = awaits_callback(log);
    if (!by_callback && !has_gate()) return {};
    std::uint64_t first = has_gate() ? gates_.front().number : UINT64_MAX;
    if (by_callback) first = std::min(first, first_callback_);
    Work work = log.open_from(first);
    // Out of order, a callback speaks only for its own command.
    if (!in_order && by_callback) {
      const std::uint64_t gated = has_gate() ? log.next() - gates_.front().number : 0;
      work.commands = std::min(log.open().commands, std::max(gated, log.open_with_callback()));
    }
    return work;
  }

 private:
  struct Gate {
    std::uint64_t number;
    CommandId user_event;
  };

  [[nodiscard]] bool awaits_callback(const CommandLog& log) const {
    return last_callback_ >= log.closed_before();
  }

  std::list<Gate> gates_;
  std::uint64_t first_callback_ = 0;
  std::uint64_t last_callback_ = 0;
};

}  // namespace clleak::layer
