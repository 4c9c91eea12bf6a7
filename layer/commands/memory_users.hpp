#pragma once

#include <vector>

#include "layer/commands/commands.hpp"
#include "layer/objects/object_table.hpp"
#include "layer/objects/sharded_map.hpp"

namespace clleak::layer {

// The commands that may still need each memory object. The object's record has the last
// one. On a single in-order queue that one finishes last, so no earlier one has to be kept.
class MemoryUsers {
 public:
  MemoryUsers(ObjectTable& objects, Commands& commands) : objects_(objects), commands_(commands) {}

  // `mappings` is 1 for a map and -1 for an unmap.
  void add(Identity storage, CommandId command, int mappings = 0);
  std::vector<CommandId> in_flight(const ledger::ObjectRecord& object);
  // For an object whose record has been dropped.
  std::vector<CommandId> take(const ledger::ObjectRecord& object);

 private:
  ObjectTable& objects_;
  Commands& commands_;
  ShardedMap<std::vector<CommandId>> earlier_;  // by the object's call number
};

}  // namespace clleak::layer
