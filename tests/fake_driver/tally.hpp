#pragma once

#include <cstddef>

namespace fake {

// What the driver has been asked. Less the same for the bare program, it is what the layer did.
struct Tally {
  std::size_t events = 0;  // that enqueues handed out
  std::size_t event_retains = 0;
  std::size_t callbacks = 0;
  std::size_t queries = 0;          // of an event's status
  std::size_t implied_flushes = 0;  // callbacks and queries that found commands to flush
  std::size_t peak_bytes = 0;       // of memory objects
};

// The caller holds the driver's lock.
Tally& tally();

}  // namespace fake
