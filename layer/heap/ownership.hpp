#pragma once

#include <cstdint>

#include "layer/commands/commands.hpp"
#include "layer/heap/live_samples.hpp"
#include "layer/objects/live_memory.hpp"
#include "layer/objects/object_table.hpp"
#include "layer/objects/quarantine.hpp"

namespace clleak::layer {

// Divides the live samples among their owners.
//
// What the driver allocates in a call is the object's that the call made, and then the command's.
// That misses a buffer's storage, which many drivers allocate at its first use and keep while any
// command needs it. So a block of the size of some memory object counts as storage, for as long as
// the program's memory objects are large enough to account for it.
class Ownership {
 public:
  Ownership(ObjectTable& objects, LiveMemory& live_memory, Commands& commands,
            Quarantine& quarantine)
      : objects_(objects),
        live_memory_(live_memory),
        commands_(commands),
        quarantine_(quarantine) {}

  // Fills in all that the reading says of owners, objects and commands; it must have its memory
  // already. What is left to the driver or the program goes into the tallies of its sites. It does
  // not use malloc. Call it on a side stack, under the lock of the samples.
  void divide(LiveSamples& samples, ledger::HeapReadingRecord& reading);

 private:
  // How many bytes of storage there may be.
  struct Storage {
    std::uint64_t live = 0;  // with what the driver has not destroyed, which is another finding
    std::uint64_t held = 0;
  };

  Storage count_objects(ledger::HeapReadingRecord& reading);
  bool has_object(Claim* claim);
  bool has_command(Claim* claim);
  std::uint64_t& owner_of(const HeapSample& sample, Storage& room, ledger::Owners& owners);

  ObjectTable& objects_;
  LiveMemory& live_memory_;
  Commands& commands_;
  Quarantine& quarantine_;
  std::uint64_t measured_at_ =
      0;  // the process's anonymous memory, when all pages were last counted
};

}  // namespace clleak::layer
