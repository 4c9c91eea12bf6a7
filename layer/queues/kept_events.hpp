#pragma once

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "layer/queues/ticket.hpp"
#include "layer/short_lock.hpp"

namespace clleak::layer {

// The events of one queue that the layer holds a reference to, in order to ask for their status:
// see hooks/probe.hpp. Whoever takes one out owns that reference.
class KeptEvents {
 public:
  struct Kept {
    void* event = nullptr;
    Ticket ticket;
  };

  Kept exchange_probe(Kept probe) {
    const std::lock_guard lock(mutex_);
    return std::exchange(probe_, probe);
  }

  // The queue's last command, if that has no callback.
  Kept exchange_latest(Kept latest) {
    const std::lock_guard lock(mutex_);
    // Threads may come here out of turn.
    if (latest.event != nullptr && latest.ticket.bits() < latest_.ticket.bits()) return latest;
    return std::exchange(latest_, latest);
  }

  // Returns the oldest if there are too many.
  Kept add_witness(Kept witness) {
    constexpr std::size_t most = 16;
    const std::lock_guard lock(mutex_);
    witnesses_.push_back(witness);
    return witnesses_.size() > most ? take(witnesses_.begin()) : Kept{};
  }

  Kept take_witness(Ticket ticket) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(witnesses_, ticket.bits(),
                                         [](const Kept& kept) { return kept.ticket.bits(); });
    return found != witnesses_.end() ? take(found) : Kept{};
  }

  std::vector<Kept> take_all() {
    const std::lock_guard lock(mutex_);
    if (probe_.event != nullptr) witnesses_.push_back(std::exchange(probe_, {}));
    return std::exchange(witnesses_, {});
  }

  int references_to(const void* event) {
    const std::lock_guard lock(mutex_);
    return static_cast<int>(std::ranges::count(witnesses_, event, &Kept::event)) +
           (probe_.event == event ? 1 : 0) + (latest_.event == event ? 1 : 0);
  }

 private:
  Kept take(std::vector<Kept>::iterator witness) {
    const Kept taken = *witness;
    witnesses_.erase(witness);
    return taken;
  }

  ShortLock mutex_;
  Kept probe_;
  Kept latest_;
  std::vector<Kept> witnesses_;
};

}  // namespace clleak::layer
