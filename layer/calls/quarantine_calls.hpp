// What --quarantine does with the program's releases, and when it gives objects back to the driver.
// The program must not notice, except that memory is freed later.
#pragma once

#include <cstdint>
#include <functional>

#include "layer/calls/driver.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// An object's last release, or an over-release of one that is kept.
struct CountedRelease {
  const ObjectRecord* last_of;  // null for an over-release
  Index stack;
};

// Returns whether the driver must not see the release now. `forward` passes it on later, and is
// empty if that cannot be done.
bool withhold(CountedRelease release, std::function<void()> forward);

// The program has a reference to the object again.
void give_back_revived(Recorder& recorder, Handle object);
// What is kept would show, as it does in a reference count, or as a kernel stops its program from
// being built again.
void give_back_dependents(Handle object);

// Call it before a call that may need memory. It gives everything back if the device is filling up.
void make_room_for(std::uint64_t bytes);
// Returns whether there was anything.
bool give_back_everything();

// A later release would show, as it does if a callback tells the program of the object's end.
void exempt_from_quarantine(Recorder& recorder, Handle object);

}  // namespace clleak::layer
