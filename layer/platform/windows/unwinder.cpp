// The system's unwinder needs no preparation, and remembers nothing that could go stale.
#include "layer/stacks/unwinder.hpp"

#include "common/platform/modules.hpp"

namespace clleak::layer {

void prepare_unwinder() {}

std::size_t walk_stack(std::span<void*> addresses) { return unwind_uncached(addresses); }

bool unwinder_has_cached_frames() { return false; }

}  // namespace clleak::layer
