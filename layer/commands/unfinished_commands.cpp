#include "layer/commands/unfinished_commands.hpp"

#include <algorithm>
#include <iterator>

namespace clleak::layer {

UnfinishedCommands::Command* UnfinishedCommands::add(NewCommand command) {
  if (in_flight_.size() >= most_in_flight) return nullptr;
  EnqueueSites::Record* site = sites_.find_or_add(command.stack, command.kernel_name);
  if (site == nullptr) return nullptr;

  const bool in_order = record_.in_order != 0;
  const std::uint64_t follows = order_.add({queue_, next_}, command, in_order);
  bool counts_at_exit = command.role == CommandRole::work;
  for (const CommandId wait : command.waits) {
    if (!wait.is_user_event()) continue;
    counts_at_exit = true;
    user_events_.add_waiter(wait, {queue_, command.stack, record_.load.enqueued,
                                   in_order || command.role == CommandRole::barrier});
  }

  Command& added = in_flight_.add({next_, follows, std::move(command.waits), site, counts_at_exit});
  ++next_;
  ++site->enqueued;
  site->peak_depth = std::max(site->peak_depth, ++site->depth);
  ++site->uncovered;
  if (counts_at_exit) ++record_.uncovered_work;
  return &added;
}

void UnfinishedCommands::retire_one(Command& command, Outcome outcome,
                                    std::vector<CommandId>& also) {
  const bool was_covered = std::exchange(command.covered, true);
  if (outcome == Outcome::finished || (outcome == Outcome::covered && !was_covered))
    also.insert(also.end(), command.waits.begin(), command.waits.end());
  if (!was_covered) {
    --command.site->uncovered;
    if (command.counts_at_exit) --record_.uncovered_work;
  }
  if (outcome == Outcome::covered) return;
  --command.site->depth;
  held_.release(command.number);
  for (const CommandId wait : std::exchange(command.waits, {})) {
    if (wait.is_user_event()) user_events_.remove_waiter(wait, queue_);
  }
  in_flight_.remove(command);
}

void UnfinishedCommands::retire_before(std::uint64_t position, Outcome outcome,
                                       std::vector<CommandId>& also) {
  // Covered commands stay in flight, so skip the ones that an earlier call has been through.
  in_flight_.for_each(outcome == Outcome::covered ? covered_before_ : 0, position,
                      [&](Command& command) { retire_one(command, outcome, also); });
  covered_before_ = std::max(covered_before_, position);
}

bool UnfinishedCommands::retire(std::uint64_t number, Outcome outcome,
                                std::vector<CommandId>& also) {
  Command* command = in_flight_.find(number);
  if (command == nullptr) return false;
  if (outcome != Outcome::dropped) {
    retire_before(command->follows, outcome, also);
  } else {
    // The commands that relied on its callback would otherwise stay for good.
    for (Command* earlier = in_flight_.find(number - 1);
         earlier != nullptr && earlier->has_no_callback;
         earlier = in_flight_.find(earlier->number - 1))
      retire_one(*earlier, outcome, also);
  }
  retire_one(*command, outcome, also);
  return true;
}

void UnfinishedCommands::drop_dependents(std::unordered_set<std::uint64_t>& failed) {
  const auto has_failed = [&](CommandId id) { return failed.contains(id.bits()); };
  std::uint64_t first_dropped = UINT64_MAX;
  std::vector<CommandId> unused;
  in_flight_.for_each(0, next_, [&](Command& command) {
    if (command.follows <= first_dropped && std::ranges::none_of(command.waits, has_failed)) return;
    first_dropped = std::min(first_dropped, command.number);
    failed.insert(CommandId(queue_, command.number).bits());
    retire_one(command, Outcome::dropped, unused);
  });
}

bool UnfinishedCommands::hold(std::span<const CommandId> users,
                              std::shared_ptr<ReleasedMemory> memory, bool starts_round) {
  std::shared_ptr<HeldMemory::Share> share;
  for (auto user = users.rbegin(); user != users.rend(); ++user) {
    const Command* command = in_flight_.find(user->number());
    if (command == nullptr) continue;
    // The bytes count at the site of the newest command.
    if (!share) share = held_.make_share(std::exchange(memory, {}), *command->site, starts_round);
    held_.hold(command->number, share);
  }
  return share != nullptr;
}

void UnfinishedCommands::list_prerequisites(std::uint64_t number, std::uint64_t& listed_before,
                                            std::vector<CommandId>& list) {
  const Command* command = in_flight_.find(number);
  if (command == nullptr) return;
  std::ranges::copy(command->waits, std::back_inserter(list));
  const std::uint64_t end = command->follows;
  in_flight_.for_each(listed_before, end, [&](const Command& earlier) {
    std::ranges::copy(earlier.waits, std::back_inserter(list));
  });
  listed_before = std::max(listed_before, end);
}

}  // namespace clleak::layer
