#pragma once

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/command.hpp"

namespace clleak::layer {

// The events of one queue that the layer holds a reference to, in order to ask for their status:
// see calls/completion.hpp. Whoever takes one out owns that reference.
class KeptEvents {
 public:
  struct Kept {
    void* event = nullptr;
    CommandId id;
  };

  // The command that is polled, to see whether callbacks are late or missing.
  Kept exchange_polled(Kept polled) {
    const std::lock_guard lock(mutex_);
    return std::exchange(polled_, polled);
  }

  // The queue's last command, if that has no callback.
  Kept exchange_latest(Kept latest) {
    const std::lock_guard lock(mutex_);
    // Threads may come here out of turn.
    if (latest.event != nullptr && latest.id.bits() < latest_.id.bits()) return latest;
    return std::exchange(latest_, latest);
  }

  // A command that names SVM or USM. Returns the oldest such if there are too many.
  Kept add_allocation_user(Kept user) {
    constexpr std::size_t most = 16;
    const std::lock_guard lock(mutex_);
    allocation_users_.push_back(user);
    return allocation_users_.size() > most ? take(allocation_users_.begin()) : Kept{};
  }

  Kept take_allocation_user(CommandId id) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(allocation_users_, id.bits(),
                                         [](const Kept& kept) { return kept.id.bits(); });
    return found != allocation_users_.end() ? take(found) : Kept{};
  }

  std::vector<Kept> take_all() {
    const std::lock_guard lock(mutex_);
    if (polled_.event != nullptr) allocation_users_.push_back(std::exchange(polled_, {}));
    return std::exchange(allocation_users_, {});
  }

  int references_to(const void* event) {
    const std::lock_guard lock(mutex_);
    return static_cast<int>(std::ranges::count(allocation_users_, event, &Kept::event)) +
           (polled_.event == event ? 1 : 0) + (latest_.event == event ? 1 : 0);
  }

 private:
  Kept take(std::vector<Kept>::iterator user) {
    const Kept taken = *user;
    allocation_users_.erase(user);
    return taken;
  }

  ShortLock mutex_;
  Kept polled_;
  Kept latest_;
  std::vector<Kept> allocation_users_;
};

}  // namespace clleak::layer
