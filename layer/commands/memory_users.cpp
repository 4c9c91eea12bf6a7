#include "layer/commands/memory_users.hpp"

#include <algorithm>

namespace clleak::layer {

void MemoryUsers::add(Identity storage, CommandId command, int mappings) {
  const CommandId previous = objects_.with_record(storage.handle, [&](ObjectRecord& record, Index) {
    if (record.call_number != storage.call_number) return CommandId();
    if (mappings > 0) ++record.mappings;
    if (mappings < 0 && record.mappings > 0) --record.mappings;
    return std::exchange(record.last_command, command);
  });
  if (!previous || previous == command) return;
  const bool in_order = commands_.queue(previous.queue())->is_in_order();
  if (in_order && previous.queue() == command.queue()) return;
  if (!commands_.is_in_flight(previous)) return;

  earlier_.update(storage.call_number, [&](std::vector<CommandId>& users) {
    // Queues that take turns need one entry each.
    constexpr std::ptrdiff_t near = 8;
    const auto recent = users.end() - std::min(std::ssize(users), near);
    const auto same = std::ranges::find(recent, users.end(), previous.queue(), &CommandId::queue);
    if (in_order && same != users.end()) {
      *same = previous;
      return;
    }
    if (users.size() == users.capacity()) {
      std::erase_if(users, [&](CommandId user) { return !commands_.is_in_flight(user); });
      users.reserve(users.size() * 2);  // so that the next sweep is as far off again
    }
    users.push_back(previous);
  });
}

std::vector<CommandId> MemoryUsers::in_flight(const ledger::ObjectRecord& object) {
  if (!object.last_command) return {};
  std::vector<CommandId> users;
  earlier_.visit(object.call_number,
                 [&](const std::vector<CommandId>& earlier) { users = earlier; });
  users.push_back(object.last_command);
  std::erase_if(users, [&](CommandId user) { return !commands_.is_in_flight(user); });
  return users;
}

std::vector<CommandId> MemoryUsers::take(const ledger::ObjectRecord& object) {
  if (!object.last_command) return {};
  std::vector<CommandId> users = earlier_.take(object.call_number);
  users.push_back(object.last_command);
  return users;
}

}  // namespace clleak::layer
