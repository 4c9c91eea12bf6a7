// Which context an object belongs to, and what keeps released contexts alive.
#pragma once

#include "layer/objects/object_table.hpp"

namespace clleak::layer {

// Null if that is unknown. It takes no lock, since the object keeps its parents alive.
const ObjectRecord* context_of(const ObjectTable& objects, const ObjectRecord& object);

// Call it at the last release of a context from that stack. If released ones are piling up, it sets
// StackRecord::context_holder.
void look_for_context_holder(ObjectTable& objects, Index stack);

// A binding's cache of kernels, such as PyOpenCL's, may reference their contexts too, which then
// look like the program's own. The sign of that is that most contexts have kernels or programs but
// no queue. Call this before the stack gets one more context. It sets StackRecord::context_cache.
void look_for_context_cache(ObjectTable& objects, Index stack);

}  // namespace clleak::layer
