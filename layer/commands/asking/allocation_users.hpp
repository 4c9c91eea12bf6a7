#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "layer/commands/log/command.hpp"

namespace clleak::layer {

// The events of the last few commands of one queue that name SVM or USM. If the program frees that
// memory, an event's status tells whether it did so too soon. The caller provides the lock.
class AllocationUsers {
 public:
  struct User {
    KeptEvent kept;
    ledger::Index stack = 0;
    ledger::Index kernel_name = 0;
  };

  // Returns the oldest if there are too many.
  KeptEvent add(const User& user) {
    constexpr std::size_t most = 16;
    users_.push_back(user);
    return users_.size() > most ? take(users_.begin()).kept : KeptEvent{};
  }

  // It has no event if none was kept.
  User take(CommandId id) {
    const auto found = std::ranges::find(users_, id, [](const User& user) { return user.kept.id; });
    return found != users_.end() ? take(found) : User{};
  }

  [[nodiscard]] bool empty() const { return users_.empty(); }

  // Takes out those for whose command number `is_spent` holds.
  template <class IsSpent>
  void take_if(IsSpent is_spent, std::vector<KeptEvent>& taken) {
    std::erase_if(users_, [&](const User& user) {
      const bool goes = is_spent(user.kept.id.number());
      if (goes) taken.push_back(user.kept);
      return goes;
    });
  }

  [[nodiscard]] int references_to(const void* event) const {
    return static_cast<int>(
        std::ranges::count(users_, event, [](const User& user) { return user.kept.event; }));
  }

 private:
  User take(std::vector<User>::iterator user) {
    const User taken = *user;
    users_.erase(user);
    return taken;
  }

  std::vector<User> users_;
};

}  // namespace clleak::layer
