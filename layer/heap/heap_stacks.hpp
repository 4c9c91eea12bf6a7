#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "common/heap/interposer.hpp"
#include "common/options/options.hpp"
#include "layer/heap/heap_site.hpp"
#include "layer/languages/java_frames.hpp"
#include "layer/languages/python_frames.hpp"
#include "layer/stacks/frame_walker.hpp"
#include "layer/stacks/recursion.hpp"

namespace clleak::layer {

// Takes the stacks of allocations, and tells whose they are.
//
// Any code may allocate, with any lock held. So this shares no lock with Stacks but those of the
// ledger, and uses neither libunwind nor thread-local data, which allocate. Nor does it ask the C
// library where the stack is: that call allocates under a lock which it would need again.
class HeapStacks {
 public:
  static constexpr std::size_t most_frames = max_num_callers + 32;

  // Too large for the program's stack.
  struct Buffers {
    std::array<void*, 2 * most_frames> addresses;
    std::array<RunningCode, most_frames> python;
    std::array<java::jvmti::Frame, most_frames> java;
  };

  struct Origin {
    ledger::HeapOwner owner = ledger::HeapOwner::program;
    const char* allocator = nullptr;
    ledger::FrameRecord allocation{};  // the first frame outside the C and C++ libraries
    std::span<void*> native{};         // the program's stack; in the Buffers
    std::span<void*> source{};         // its Python and Java frames, which follow those
    bool may_ask_java = false;
    bool is_direct = false;  // `allocation` is the caller itself
  };

  HeapStacks(LedgerWriter& ledger, Names& names, int num_callers);

  // Whether a call from there is the layer's own. It takes no lock.
  [[nodiscard]] bool is_layer(std::uintptr_t caller) const { return layer_.contains(caller); }
  // Likewise for the modules that define malloc. What such a one maps counts as its blocks, and it
  // may hold the lock that the layer would need in order to allocate.
  [[nodiscard]] bool is_allocator(std::uintptr_t caller) const;
  // Whether that code may hold a lock which a walk needs.
  [[nodiscard]] bool forbids_walk(std::uintptr_t caller) const {
    return dynamic_linker_.contains(caller) || unwinder_.contains(caller);
  }

  // Returns its module, or nothing if that is known already or cannot be told from the program.
  std::optional<AddressRange> add_driver(const void* code);

  // Nothing if the allocation is the layer's own. A driver's has no stack. Call it on a side stack.
  std::optional<Origin> origin_of(const heap::Caller& caller, heap::Running running,
                                  bool is_in_call, Buffers& buffers);
  // Gives it the stack from that frame on. Call it on a side stack too.
  void add_native_frames(Origin& origin, std::uintptr_t frame, Buffers& buffers);
  // Call it on the program's stack.
  void add_source_frames(Origin& origin, Buffers& buffers);
  // Gives the site its frames and its plug-ins. Call it on a side stack.
  void describe(const Origin& origin, HeapSite& site);

 private:
  void set_native_frames(Origin& origin, std::span<void*> frames);
  std::span<void*> walk(std::uintptr_t frame, std::span<void*> room);
  std::span<void*> without_runtime(std::span<void*> frames, Origin& origin);
  [[nodiscard]] bool is_drivers(std::span<void* const> frames, heap::Running running) const;

  const std::size_t depth_;
  Modules modules_;
  FrameWalker walker_;
  SourceFrames source_frames_;
  PythonFrames python_{source_frames_, PythonStack::Returning::left_out};
  JavaFrames java_{source_frames_};
  Recursion recursion_;
  AddressRange program_, layer_, dynamic_linker_, unwinder_, jvm_;
  std::vector<AddressRange> allocators_;
  Mutex adding_;
  std::array<AddressRange, 8> drivers_{};
  std::atomic<std::size_t> driver_count_ = 0;
};

}  // namespace clleak::layer
