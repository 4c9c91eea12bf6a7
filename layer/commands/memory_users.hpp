#pragma once

#include <atomic>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/commands/commands.hpp"
#include "layer/objects/kernel_arguments.hpp"
#include "layer/objects/object_table.hpp"
#include "layer/objects/sharded_map.hpp"

namespace clleak::layer {

// The commands that may still need each memory object. The object's record has the last
// one. On a single in-order queue that one finishes last, so no earlier one has to be kept.
class MemoryUsers {
 public:
  MemoryUsers(ObjectTable& objects, Commands& commands) : objects_(objects), commands_(commands) {}

  struct Use {
    CommandId command;
    Index stack = 0;  // of its enqueue
  };

  // `in_order` is about the command's queue. `mappings` is 1 for a map and -1 for an unmap.
  void add(const Storage& storage, Use use, bool in_order, int mappings = 0);

  // The same for each argument of a kernel, apart from pointers. While a kernel is launched again
  // and again on one in-order queue, only its set notes the last launch.
  void add_launch(ArgumentSet& arguments, Use use, bool in_order) {
    const CommandId launch = use.command;
    CommandId last = arguments.last_launch.load(std::memory_order_relaxed);
    const bool repeats = in_order && last.queue() == launch.queue() && last.bits() < launch.bits();
    arguments.last_stack.store(use.stack, std::memory_order_relaxed);
    if (!repeats || !arguments.last_launch.compare_exchange_strong(last, launch))
      add_launch_slowly(arguments, launch, in_order);
  }
  // These pass such launches on to the objects. Call the first before a set changes, and the second
  // before the last release of an object that was bound, or of an allocation under one.
  void catch_up(ArgumentSet& arguments);
  void catch_up() {
    if (any_listed_.load(std::memory_order_acquire)) catch_up_with_all();
  }

  // Some of these may have finished. The last is the newest.
  std::vector<CommandId> users_of(const ledger::ObjectRecord& object);
  // Those that may be unfinished.
  std::vector<CommandId> in_flight(const ledger::ObjectRecord& object);
  // The program has released an object that some command has named, and its record has been
  // dropped. Commands::memory_released says what `idle` is.
  void release(const ledger::ObjectRecord& object, ledger::Amount* idle);

 private:
  // In place of a set's last launch: the objects know of it, and the next may be a repeat.
  static constexpr CommandId launched_before{0, 1};

  void add_earlier(const Storage& storage, CommandId user);
  void add_to_each(const ArgumentSet::Arguments& arguments, Use launch, bool in_order);
  void add_launch_slowly(ArgumentSet& arguments, CommandId launch, bool in_order);
  void catch_up_with_all();

  ObjectTable& objects_;
  Commands& commands_;
  Mutex listing_;
  std::vector<ArgumentSet*> listed_;  // the sets whose objects may not know of their last launch
  std::atomic<bool> any_listed_ = false;
  std::atomic<bool> any_earlier_ = false;
  ShardedMap<std::vector<CommandId>> earlier_;  // by the object's call number
};

}  // namespace clleak::layer
