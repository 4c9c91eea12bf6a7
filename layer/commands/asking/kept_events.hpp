#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "layer/commands/log/command.hpp"

namespace clleak::layer {

// An event that the layer has a reference to, in order to ask for its status. Whoever takes one out
// of a container owns that reference.
struct KeptEvent {
  void* event = nullptr;
  CommandId id;
  ledger::Index stack = 0;
  ledger::Index kernel_name = 0;

  [[nodiscard]] std::uint64_t number() const { return id.number(); }
};

// Some kept events of one queue, oldest first. The caller provides the lock.
class KeptEvents {
 public:
  [[nodiscard]] std::size_t size() const { return events_.size(); }

  void add(const KeptEvent& kept) { events_.insert(from(kept.number()), kept); }

  // The oldest command from `number` on that has one. 0 if there is none.
  [[nodiscard]] std::uint64_t first_from(std::uint64_t number) const {
    const auto found = from(number);
    return found != events_.end() ? found->number() : 0;
  }

  // Takes that one out. It has no event if there is none.
  KeptEvent take_from(std::uint64_t number) {
    const auto found = from(number);
    if (found == events_.end()) return {};
    const KeptEvent taken = *found;
    events_.erase(found);
    return taken;
  }

  // Takes out those for whose command number `goes` holds.
  void take_if(auto goes, std::vector<KeptEvent>& taken) {
    std::erase_if(events_, [&](const KeptEvent& kept) {
      if (!goes(kept.number())) return false;
      taken.push_back(kept);
      return true;
    });
  }

  [[nodiscard]] int references_to(const void* event) const {
    return static_cast<int>(std::ranges::count(events_, event, &KeptEvent::event));
  }

 private:
  [[nodiscard]] std::vector<KeptEvent>::const_iterator from(std::uint64_t number) const {
    return std::ranges::lower_bound(events_, number, {}, &KeptEvent::number);
  }

  std::vector<KeptEvent> events_;
};

}  // namespace clleak::layer
