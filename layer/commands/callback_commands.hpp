#pragma once

#include <unordered_map>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/commands.hpp"

namespace clleak::layer {

// The commands whose events have a completion callback of the program's. The event's own record
// will not do, since the program may release it long before the callback comes.
//
// Some callbacks never come, so an entry also goes once the program has waited for its command.
class CallbackCommands {
 public:
  explicit CallbackCommands(Commands& commands) : commands_(commands) {}

  void add(const void* event, CommandId command) {
    const std::lock_guard lock(mutex_);
    if (by_event_.size() > 2 * size_after_sweep_ + 64) {
      std::erase_if(by_event_, [&](const auto& entry) {
        return commands_.waited(entry.second) == Waited::yes;
      });
      size_after_sweep_ = by_event_.size();
    }
    by_event_.emplace(event, command);
  }

  // There may be several: some drivers reuse an event's address before they have called back.
  std::vector<CommandId> of(const void* event) {
    const std::lock_guard lock(mutex_);
    std::vector<CommandId> commands;
    for (auto [entry, end] = by_event_.equal_range(event); entry != end; ++entry)
      commands.push_back(entry->second);
    return commands;
  }

  // Undoes one `add`.
  void remove(const void* event, CommandId command) {
    const std::lock_guard lock(mutex_);
    for (auto [entry, end] = by_event_.equal_range(event); entry != end; ++entry) {
      if (entry->second != command) continue;
      by_event_.erase(entry);
      return;
    }
  }

 private:
  Commands& commands_;
  Mutex mutex_;
  std::unordered_multimap<const void*, CommandId> by_event_;
  std::size_t size_after_sweep_ = 0;
};

}  // namespace clleak::layer
