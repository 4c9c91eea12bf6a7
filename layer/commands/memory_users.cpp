#include "layer/commands/memory_users.hpp"

#include <algorithm>
#include <utility>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

void MemoryUsers::add(const Storage& storage, Use use, bool in_order, int mappings) {
  const CommandId command = use.command;
  CommandId other;
  {
    const BriefLockGuard lock(objects_.shard_of(storage.address).mutex);
    ObjectRecord& record = *storage.record;
    if (record.call_number != storage.call_number || is_dropped(record)) return;
    if (mappings > 0) ++record.mappings;
    if (mappings < 0 && record.mappings > 0) --record.mappings;
    other = std::exchange(record.last_command, command);
    const bool same_queue = other.queue() == command.queue();
    // A launch may be passed on late, after newer commands.
    if (same_queue && other.bits() > command.bits()) std::swap(other, record.last_command);
    if (record.last_command == command && record.bytes != 0) record.last_use = use.stack;
    if (other == record.last_command || (same_queue && in_order)) return;
  }
  if (other) add_earlier(storage, other);
}

void MemoryUsers::add_to_each(const ArgumentSet::Arguments& arguments, Use launch, bool in_order) {
  if (launch.command.queue() == 0) return;
  for (const KernelArgument& argument : arguments) {
    if (argument.pointer == nullptr && argument.storage.record != nullptr)
      add(argument.storage, launch, in_order);
  }
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void MemoryUsers::add_launch_slowly(ArgumentSet& arguments,
                                                                     CommandId launch,
                                                                     bool in_order) {
  {
    const ArgumentSet::Arguments each = arguments.lock();
    const CommandId last = arguments.last_launch.exchange({});
    const bool repeats = last == launched_before && in_order;
    const Index stack = arguments.last_stack.load(std::memory_order_relaxed);
    add_to_each(each, {last, stack}, true);
    arguments.last_launch.store(repeats ? launch : launched_before, std::memory_order_relaxed);
    if (!repeats) return add_to_each(each, {launch, stack}, in_order);
  }
  const std::lock_guard lock(listing_);
  if (!std::exchange(arguments.is_listed, true)) listed_.push_back(&arguments);
  any_listed_ = true;
}

void MemoryUsers::catch_up(ArgumentSet& arguments) {
  if (!arguments.last_launch.load(std::memory_order_relaxed)) return;
  const ArgumentSet::Arguments each = arguments.lock();
  add_to_each(each, {arguments.last_launch.exchange({}), arguments.last_stack}, true);
}

CLLEAK_SIDE_PATH void MemoryUsers::catch_up_with_all() {
  const std::lock_guard lock(listing_);
  for (ArgumentSet* arguments : listed_) {
    catch_up(*arguments);
    arguments->is_listed = false;
  }
  listed_.clear();
  any_listed_ = false;
}

CLLEAK_SIDE_PATH void MemoryUsers::add_earlier(const Storage& storage, CommandId user) {
  // Whether a free comes too soon depends on the program's waits, and not on the device's speed.
  const auto matters = [&](CommandId other) {
    return (storage.is_allocation && commands_.waited(other) != Waited::yes) ||
           commands_.log_of(other)->is_open(other.number());
  };
  if (!matters(user)) return;
  const bool in_order = commands_.queue(user.queue())->is_in_order();
  if (!any_earlier_) any_earlier_ = true;
  const auto shard = earlier_.shard_of(storage.call_number);
  std::vector<CommandId>& users = shard->try_emplace(storage.call_number).first->second;
  // Queues that take turns need one entry each.
  constexpr std::ptrdiff_t nearby = 8;
  const auto recent = users.end() - std::min(std::ssize(users), nearby);
  const auto same = std::ranges::find(recent, users.end(), user.queue(), &CommandId::queue);
  if (in_order && same != users.end()) {
    if (same->bits() < user.bits()) *same = user;
    return;
  }
  if (users.size() == users.capacity()) {
    std::erase_if(users, [&](CommandId other) { return !matters(other); });
    // If nothing ever tells that they have ended, the oldest are the likeliest to have.
    const std::ptrdiff_t most = storage.is_allocation ? 65536 : 2048;
    if (storage.is_allocation && std::ssize(users) > most) commands_.all().lose_track();
    users.erase(users.begin(), users.end() - std::min(std::ssize(users), most));
    users.reserve(users.size() * 2);  // so that the next sweep is as far off again
  }
  users.push_back(user);
}

std::vector<CommandId> MemoryUsers::users_of(const ledger::ObjectRecord& object) {
  if (!object.last_command) return {};
  std::vector<CommandId> users;
  const auto shard = earlier_.shard_of(object.call_number);
  if (const auto found = shard->find(object.call_number); found != shard->end())
    users = found->second;
  users.push_back(object.last_command);
  return users;
}

std::vector<CommandId> MemoryUsers::in_flight(const ledger::ObjectRecord& object) {
  std::vector<CommandId> users = users_of(object);
  std::erase_if(users, [&](CommandId user) {
    return !commands_.log_of(user)->may_be_unfinished(user.number());
  });
  return users;
}

CLLEAK_SIDE_PATH void MemoryUsers::release(const ledger::ObjectRecord& object,
                                           ledger::Amount* idle) {
  CommandId last = object.last_command;
  std::vector<CommandId> users;
  if (any_earlier_) {
    if (auto node = earlier_.shard_of(object.call_number)->extract(object.call_number))
      users = std::move(node.mapped());
  }
  if (!users.empty()) users.push_back(last);
  commands_.memory_released(users.empty() ? std::span(&last, 1) : std::span(users), object.bytes,
                            idle, object.watched == ledger::Watch::called);
}

}  // namespace clleak::layer
