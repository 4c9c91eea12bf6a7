// What some drivers are known to do. docs/contributing/drivers.md says how that is known.
#pragma once

#include <string>

#include "layer/calls/driver.hpp"
#include "layer/commands/queue.hpp"

namespace clleak::layer {

QueueHabits queue_habits_of(cl_device_id device);

// Whether the driver destroys an object later, and on another thread, if it has a destructor
// callback. A program can see that in its context's reference count.
bool callback_defers_destruction(cl_device_id device);

// Its name and version, and the device's name.
std::string describe_driver(cl_device_id device);

}  // namespace clleak::layer
