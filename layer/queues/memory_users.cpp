#include "layer/queues/memory_users.hpp"

#include <algorithm>

namespace clleak::layer {

void MemoryUsers::add(Identity storage, Ticket command, int mappings) {
  const Ticket previous(objects_.exchange_last_use(storage, command.bits(), mappings));
  if (!previous || previous.bits() == command.bits()) return;
  const bool in_order = commands_.queue(previous.queue())->is_in_order();
  if (in_order && previous.queue() == command.queue()) return;
  if (!commands_.is_in_flight(previous)) return;

  earlier_.update(storage.tick, [&](std::vector<Ticket>& users) {
    // Queues that take turns need one entry each.
    constexpr std::ptrdiff_t near = 8;
    const auto recent = users.end() - std::min(std::ssize(users), near);
    const auto same = std::ranges::find(recent, users.end(), previous.queue(), &Ticket::queue);
    if (in_order && same != users.end()) {
      *same = previous;
      return;
    }
    if (users.size() == users.capacity()) {
      std::erase_if(users, [&](Ticket user) { return !commands_.is_in_flight(user); });
      users.reserve(users.size() * 2);  // so that the next sweep is as far off again
    }
    users.push_back(previous);
  });
}

std::vector<Ticket> MemoryUsers::in_flight(const ledger::ObjectRecord& object) {
  if (object.last_use == 0) return {};
  std::vector<Ticket> users;
  earlier_.visit(object.tick, [&](const std::vector<Ticket>& earlier) { users = earlier; });
  users.emplace_back(object.last_use);
  std::erase_if(users, [&](Ticket user) { return !commands_.is_in_flight(user); });
  return users;
}

std::vector<Ticket> MemoryUsers::take(const ledger::ObjectRecord& object) {
  if (object.last_use == 0) return {};
  std::vector<Ticket> users = earlier_.take(object.tick);
  users.emplace_back(object.last_use);
  return users;
}

}  // namespace clleak::layer
