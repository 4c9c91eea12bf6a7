#pragma once

#include <vector>

#include "layer/objects/objects.hpp"
#include "layer/objects/sharded_map.hpp"
#include "layer/queues/commands.hpp"

namespace clleak::layer {

// The commands that may still need each memory object. Its record has the last one, and on one
// in-order queue that is all that it takes.
class MemoryUsers {
 public:
  MemoryUsers(Objects& objects, Commands& commands) : objects_(objects), commands_(commands) {}

  void add(Identity storage, Ticket command, int mappings = 0);
  std::vector<Ticket> in_flight(const ledger::ObjectRecord& object);
  // For an object whose record has been dropped.
  std::vector<Ticket> take(const ledger::ObjectRecord& object);

 private:
  Objects& objects_;
  Commands& commands_;
  ShardedMap<std::vector<Ticket>> earlier_;  // by the object's tick
};

}  // namespace clleak::layer
