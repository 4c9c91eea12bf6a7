// What --quarantine does with the program's releases, and when it gives objects back to the driver.
// The program must not notice, except that memory is freed later.
#pragma once

#include <cstdint>
#include <functional>

#include "layer/calls/driver.hpp"
#include "layer/recorder/recorder.hpp"

namespace clleak::layer {

// For a last release that has been counted. `release` forwards it, unless it is empty. Returns
// whether the quarantine will do that later; if not, the caller must do it now.
bool keep_in_quarantine(Recorder& recorder, const ObjectRecord& object, Index stack,
                        std::function<void()> release);

// The program has a reference to the object again.
void give_back_revived(Recorder& recorder, Handle object);
// What is kept would show, as it does in a reference count, or as a kernel stops its program from
// being built again.
void give_back_dependents(Handle object);

// Call it before a call that may need memory. It gives everything back if the device is filling up.
void make_room_for(std::uint64_t bytes);
// Returns whether there was anything.
bool give_back_everything();

// The program has set a callback that tells it of the object's end.
void exempt_from_quarantine(Recorder& recorder, Handle object);

}  // namespace clleak::layer
