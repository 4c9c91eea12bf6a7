// A java.lang.ref.Cleaner runs only after a garbage collection, and never at exit. So an object
// that is left to one is a leak in a short run, though its release is there in the source.
#pragma once

#include <cstdint>
#include <set>

namespace clleak::layer {

// Those of the handles that are in a field of a Cleaner's action which has not run, or of an object
// close to that. It goes through the whole heap, so call it only as the JVM shuts down.
std::set<std::uint64_t> handles_left_to_cleaners(void* tools, void* jni,
                                                 const std::set<std::uint64_t>& handles);

}  // namespace clleak::layer
