#pragma once

#include <cstddef>
#include <span>

#include "layer/languages/java_interfaces.hpp"
#include "layer/languages/source_frames.hpp"
#include "layer/ledger/growing_table.hpp"

namespace clleak::layer {

// The calling thread's Java frames, as pseudo-addresses. JVMTI gives the same ones whether a method
// is interpreted, compiled or inlined.
class JavaFrames {
 public:
  explicit JavaFrames(SourceFrames& known) : known_(known) {}

  // Fills `frames`, innermost first, and returns how many. `scratch` must be as long. Where it must
  // not ask, there is one frame that says why. Call it as `access_to_jvm` requires.
  std::size_t walk(std::span<void*> frames, std::span<java::jvmti::Frame> scratch);

 private:
  struct Place {
    java::jvmti::Frame frame;
    void* address;
  };

  void* address_of(void* tools, const java::jvmti::Frame& frame);
  void* look_up(void* tools, const java::jvmti::Frame& frame);

  SourceFrames& known_;
  GrowingTable<Place, 10> places_;
};

}  // namespace clleak::layer
