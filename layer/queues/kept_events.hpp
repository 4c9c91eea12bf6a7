#pragma once

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "layer/queues/ticket.hpp"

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
           (probe_.event == event ? 1 : 0);
  }

 private:
  Kept take(std::vector<Kept>::iterator witness) {
    const Kept taken = *witness;
    witnesses_.erase(witness);
    return taken;
  }

  std::mutex mutex_;
  Kept probe_;
  std::vector<Kept> witnesses_;
};

}  // namespace clleak::layer
