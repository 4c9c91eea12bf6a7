#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>

#include "common/heap/interposer.hpp"
#include "common/ledger/thread_record.hpp"
#include "layer/heap/heap_history.hpp"
#include "layer/heap/heap_sites.hpp"
#include "layer/heap/heap_stacks.hpp"
#include "layer/heap/live_samples.hpp"
#include "layer/heap/ownership.hpp"
#include "layer/ledger/memory_meter.hpp"
#include "layer/stacks/stacks.hpp"

namespace clleak::layer {

// What heap::Thread::call points at.
struct SampledCall {
  const OpenClFunction& function;
  std::uintptr_t frame;
  const ledger::CallState& state;
  std::shared_ptr<Claim> claim{};  // null until a sample is taken in it
};

// Keeps the samples that the interposer picks, and now and then sums them up in the ledger.
//
// Its lock comes before those of objects and queues. The layer frees memory under those, so its own
// calls of the allocator must return from here before they take any lock.
class HeapSampler final : public heap::Listener {
 public:
  using OnFree = std::function<void(const heap::Caller&, AddressRange)>;

  HeapSampler(heap::Interposer& source, LedgerWriter& ledger, Names& names, MemoryMeter& memory,
              const Stacks& call_stacks, Ownership ownership, int num_callers, OnFree on_free);

  void allocated(heap::Thread& thread, const heap::Caller& caller, AddressRange block,
                 std::uint64_t weight) override;
  void forget(const heap::Caller& caller, std::uintptr_t block) override;
  void freeing(heap::Thread& thread, const heap::Caller& caller, AddressRange memory) override;
  heap::Mapped mapped(heap::Thread& thread, const heap::Caller& caller, AddressRange range,
                      heap::Mapped content) override;
  void made_writable(heap::Thread& thread, const heap::Caller& caller, AddressRange range) override;

  // The thread must be marked as busy for the rest, and must hold no lock of the layer's.

  void add_driver(const void* code);
  void add_memory_object(std::uint64_t bytes);
  void settle(Claim& claim, const Claim& outcome);
  [[nodiscard]] const HeapHistory& history() const { return history_; }
  // Nothing else tells what a thread of the driver's is working on.
  void note_enqueue(Index stack) { last_enqueue_.store(stack, std::memory_order_relaxed); }
  // Counts an OpenCL call that has returned, and takes a reading if one is due.
  void count_call(HeapHistory::Call call);
  // For the end of the process. It does not use malloc.
  void take_last_reading() { take_reading(0); }

 private:
  // Where a sample comes from.
  struct Place {
    std::shared_ptr<HeapSite> site;
    std::uint64_t offset = 0;  // as in HeapSample
    std::uint64_t key = 0;     // in `recent_places_`
  };

  Place find_place(const heap::Thread& thread, const heap::Caller& caller, bool is_mapping);
  Place walk_to_place(const heap::Thread& thread, const heap::Caller& caller, bool is_mapping,
                      bool& is_direct);
  void guarded(auto work) noexcept;
  std::optional<HeapSample> sample_for(heap::Thread& thread, const heap::Caller& caller,
                                       std::uint64_t bytes, bool is_mapping);
  std::shared_ptr<HeapSite> site_for(HeapStacks::Origin& origin, HeapSite like);
  [[nodiscard]] bool has_size_of_memory_object(std::uint64_t bytes) const;
  void take_reading(std::uint64_t tick);
  void keep_live_views_fresh(const heap::Thread& thread, const heap::Caller& caller);

  heap::Interposer& interposer_;
  LedgerWriter& ledger_;
  MemoryMeter& memory_;
  const OnFree on_free_;
  const Stacks& call_stacks_;
  HeapStacks stacks_;
  std::atomic<Index> last_enqueue_ = 0;
  Mutex mutex_;
  LiveSamples samples_{*interposer_.marks};
  HeapSites sites_;
  Ownership ownership_;
  HeapHistory history_{ledger_};
  std::set<std::uint64_t> object_sizes_;
  std::array<Place, 256> recent_places_{};
};

}  // namespace clleak::layer
