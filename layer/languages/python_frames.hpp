#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "layer/languages/python_stack.hpp"
#include "layer/languages/source_frames.hpp"
#include "layer/ledger/growing_table.hpp"

namespace clleak::layer {

// Looks for CPython 3.9 or later in the process. Call it once, before the first walk.
void find_python(bool may_take_gil);
bool has_python();

// The calling thread's Python frames, as pseudo-addresses.
class PythonFrames {
 public:
  // One that leaves returning frames out may run inside the allocator, and so never takes the GIL.
  explicit PythonFrames(SourceFrames& known,
                        PythonStack::Returning returning = PythonStack::Returning::included)
      : known_(known), returning_(returning) {}

  // Fills `frames`, innermost first, and returns how many. `scratch` must be as long.
  std::size_t walk(std::span<void*> frames, std::span<RunningCode> scratch);

 private:
  struct Place {
    std::uint64_t hash;
    void* address;
  };

  void* address_of(const RunningCode& running, bool is_innermost);

  SourceFrames& known_;
  const PythonStack::Returning returning_;
  GrowingTable<Place, 10> places_;
  std::atomic<std::size_t> place_count_ = 0;
};

}  // namespace clleak::layer
