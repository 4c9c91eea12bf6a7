// What the fake driver loses on the heap, as its script says.
#pragma once

#include <cstddef>

namespace fake {

// The caller holds the driver's lock. Both do nothing for 0, or once `leaks_until` is reached.
void lose(std::size_t bytes);
// It returns once a thread of the driver's has lost them.
void lose_on_own_thread(std::size_t bytes);

}  // namespace fake
