#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/ledger/backlog_rule.hpp"
#include "layer/commands/log/command.hpp"

namespace clleak::layer {

// The events of an occasional command of one queue, oldest first, which the layer may ask about.
// The caller provides the lock.
class SampledEvents {
 public:
  // How many lie within one threshold of a backlog, and so how fine the answers are.
  static constexpr std::uint64_t per_threshold = 64;

  // `progress` is all the commands that the queue has had, and all the memory released behind them.
  [[nodiscard]] bool is_due(const Work& progress, const ledger::BacklogRules& rules) const {
    const auto has_moved = [&](const ledger::BacklogRule& rule) {
      const std::uint64_t step = std::max<std::uint64_t>(rule.threshold() / per_threshold, 1);
      return rule.of(progress) - rule.of(progress_at_last_) >= step * spacing_;
    };
    return wants_next_ || has_moved(rules.commands) || has_moved(rules.bytes);
  }
  void want_next() { wants_next_ = true; }

  // With too many, every second one moves to `spent`.
  void add(const KeptEvent& kept, const Work& progress, std::vector<KeptEvent>& spent) {
    if (events_.empty()) spacing_ = 1;
    put_back(kept);
    progress_at_last_ = progress;
    wants_next_ = false;
    if (events_.size() <= 2 * per_threshold) return;
    spacing_ *= 2;
    std::size_t left = 0;
    for (std::size_t i = 0; i < events_.size(); ++i)
      (i % 2 == 0 ? events_[left++] : spent.emplace_back()) = events_[i];
    events_.resize(left);
  }

  void put_back(const KeptEvent& kept) { events_.insert(from(kept.id.number()), kept); }

  // The oldest command from `number` on that has one. 0 if there is none.
  [[nodiscard]] std::uint64_t first_from(std::uint64_t number) const {
    const auto found = from(number);
    return found != events_.end() ? found->id.number() : 0;
  }

  // Takes that one out. It has no event if there is none.
  KeptEvent take_from(std::uint64_t number) {
    const auto found = from(number);
    if (found == events_.end()) return {};
    const KeptEvent taken = *found;
    events_.erase(found);
    return taken;
  }

  [[nodiscard]] bool empty() const { return events_.empty(); }

  // Takes out those for whose command number `is_spent` holds.
  template <class IsSpent>
  void take_if(IsSpent is_spent, std::vector<KeptEvent>& taken) {
    std::erase_if(events_, [&](const KeptEvent& kept) {
      const bool goes = is_spent(kept.id.number());
      if (goes) taken.push_back(kept);
      return goes;
    });
    if (events_.empty()) want_next();
  }
  void take_all(std::vector<KeptEvent>& taken) {
    take_if([](std::uint64_t) { return true; }, taken);
  }

  [[nodiscard]] int references_to(const void* event) const {
    return static_cast<int>(std::ranges::count(events_, event, &KeptEvent::event));
  }

 private:
  [[nodiscard]] std::vector<KeptEvent>::const_iterator from(std::uint64_t number) const {
    return std::ranges::lower_bound(events_, number, {},
                                    [](const KeptEvent& kept) { return kept.id.number(); });
  }

  std::vector<KeptEvent> events_;
  Work progress_at_last_{};
  std::uint64_t spacing_ = 1;
  bool wants_next_ = true;
};

}  // namespace clleak::layer
