#include "layer/heap/heap_sampler.hpp"

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

#include "common/platform/side_stack.hpp"

namespace clleak::layer {
namespace {

std::uint64_t key_of_site(const HeapStacks::Origin& origin, const HeapSite& site) {
  std::uint64_t key =
      mix(mix(site.is_mapping ? 1 : 2, static_cast<std::uint64_t>(site.owner)), site.module);
  key = mix(key, std::bit_cast<std::uintptr_t>(site.function));
  for (const std::span<void*> frames : {origin.native, origin.source}) {
    for (const void* frame : frames) key = mix(key, std::bit_cast<std::uintptr_t>(frame));
  }
  return mix(mix(key, site.call_stack), site.early_caller);
}

// Null outside any.
SampledCall* call_around(const heap::Thread& thread, const heap::Caller& caller) {
  return caller.frame != 0 ? static_cast<SampledCall*>(thread.call) : nullptr;
}

// 0 unless the call has taken one anyway, as creates, enqueues and waits do.
Index known_stack_of(const SampledCall* call) {
  return call != nullptr && call->state.is(ledger::CallState::has_stack) ? call->state.stack : 0;
}

// The samples thin out as the heap grows, so that their own memory stays small.
std::uint64_t interval_for(std::size_t live_samples) {
  constexpr std::size_t samples_for_each_doubling = 8192;
  return heap::usual_interval << std::min<std::size_t>(live_samples / samples_for_each_doubling,
                                                       15);
}

}  // namespace

HeapSampler::HeapSampler(heap::Interposer& source, LedgerWriter& ledger, Names& names,
                         MemoryMeter& memory, const Stacks& call_stacks, Ownership ownership,
                         int num_callers, OnFree on_free)
    : interposer_(source),
      ledger_(ledger),
      memory_(memory),
      on_free_(std::move(on_free)),
      call_stacks_(call_stacks),
      stacks_(ledger, names, num_callers),
      sites_(ledger, names),
      ownership_(ownership) {
  interposer_.interval = heap::usual_interval;
}

// Once a lock is lost for good, the audit has stopped, and each try would only cost an exception.
void HeapSampler::guarded(auto work) noexcept {
  if (Deadlock::has_happened) return;
  try {
    work();
  } catch (const std::exception&) {
    ledger_.count_loss(ledger::Loss::calls);
  }
}

std::shared_ptr<HeapSite> HeapSampler::site_for(HeapStacks::Origin& origin, HeapSite like) {
  constexpr std::size_t few_frames = 8;
  std::uint64_t key = key_of_site(origin, like);
  {
    const std::lock_guard lock(mutex_);
    if (std::shared_ptr<HeapSite> known = sites_.find(key)) return known;
    if (sites_.is_crowded()) {
      for (std::span<void*>* frames : {&origin.native, &origin.source})
        *frames = frames->first(std::min(frames->size(), few_frames));
      key = key_of_site(origin, like);
    }
  }
  std::shared_ptr<HeapSite> site;
  on_side_stack([&] {
    if (like.call_stack != 0) like.frames = call_stacks_.frames_of(like.call_stack);
    stacks_.describe(origin, like);
    const std::lock_guard lock(mutex_);
    site = sites_.add(key, std::make_shared<HeapSite>(std::move(like)));
  });
  return site;
}

// Drivers round a size up to their alignment or to whole pages, and some add a header.
bool HeapSampler::has_size_of_memory_object(std::uint64_t bytes) const {
  const auto larger = object_sizes_.upper_bound(bytes);
  if (larger == object_sizes_.begin()) return false;
  const std::uint64_t excess = bytes - *std::prev(larger);
  return excess <= bytes / 8 || excess < std::min<std::uint64_t>(bytes & -bytes, 4096);
}

// It has no site if the allocation is the layer's own. `is_direct` is set if the caller is no
// library that allocates for others.
HeapSampler::Place HeapSampler::walk_to_place(const heap::Thread& thread,
                                              const heap::Caller& caller, bool is_mapping,
                                              bool& is_direct) {
  const SampledCall* call = call_around(thread, caller);
  const Index call_stack = known_stack_of(call);
  const BorrowedMemory memory;
  auto& buffers = *new (memory.data()) HeapStacks::Buffers;
  std::optional<HeapStacks::Origin> origin;
  on_side_stack([&] {
    origin = stacks_.origin_of(caller, thread.running, call != nullptr, buffers);
    if (origin && call != nullptr && call_stack == 0)
      stacks_.add_native_frames(*origin, call->frame, buffers);
  });
  if (!origin) return {};
  is_direct = origin->is_direct;
  const bool is_early = caller.frame == 0;
  const bool is_drivers = origin->owner == ledger::HeapOwner::driver;
  if (call != nullptr ? call_stack == 0 : !is_early && !is_drivers)
    stacks_.add_source_frames(*origin, buffers);
  return {site_for(*origin, {.owner = origin->owner,
                             .is_mapping = is_mapping,
                             .allocator = is_drivers ? nullptr : origin->allocator,
                             .function = call != nullptr ? &call->function : nullptr,
                             .module = origin->allocation.module,
                             .call_stack = call_stack,
                             .early_caller = is_early ? caller.address : 0}),
          origin->allocation.offset};
}

// Most samples are the storage of buffers. Their caller and their call's stack tell all, with no
// walk.
HeapSampler::Place HeapSampler::find_place(const heap::Thread& thread, const heap::Caller& caller,
                                           bool is_mapping) {
  const Index call_stack = known_stack_of(call_around(thread, caller));
  const std::uint64_t key = mix(mix(0, caller.address), call_stack);
  Place& recent = recent_places_.at(key >> 56U);
  if (call_stack != 0) {
    const std::lock_guard lock(mutex_);
    if (recent.key == key) return recent;
  }
  bool is_direct = false;
  Place place = walk_to_place(thread, caller, is_mapping, is_direct);
  place.key = key;
  if (call_stack != 0 && is_direct) {
    const std::lock_guard lock(mutex_);
    recent = place;
  }
  return place;
}

// Nothing if the allocation is not to be followed.
std::optional<HeapSample> HeapSampler::sample_for(heap::Thread& thread, const heap::Caller& caller,
                                                  std::uint64_t bytes, bool is_mapping) {
  if (stacks_.forbids_walk(caller.address)) return {};
  Place place = find_place(thread, caller, is_mapping);
  if (!place.site) return {};
  SampledCall* const call = call_around(thread, caller);
  HeapSample sample{.site = std::move(place.site),
                    .bytes = bytes,
                    .offset = place.offset,
                    .tick = history_.ticks()};
  if (call != nullptr) {
    if (!call->claim) call->claim = std::make_shared<Claim>();
    sample.claim = call->claim;
  }
  const std::lock_guard lock(mutex_);
  const bool is_drivers = sample.site->owner == ledger::HeapOwner::driver;
  sample.may_be_storage = is_drivers && has_size_of_memory_object(bytes);
  sample.site->previous_call = is_drivers ? last_enqueue_.load() : thread.last_call;
  return sample;
}

// The program may go on allocating long after its last OpenCL call. Inside a call, the reading is
// left to the call's end.
void HeapSampler::keep_live_views_fresh(const heap::Thread& thread, const heap::Caller& caller) {
  if (thread.running == heap::Running::unknown && caller.frame != 0 && history_.is_due_by_time())
    take_reading(0);
}

void HeapSampler::allocated(heap::Thread& thread, const heap::Caller& caller, AddressRange block,
                            std::uint64_t weight) {
  if (stacks_.is_layer(caller.address) || block.empty()) return;
  guarded([&] {
    std::optional<HeapSample> sample = sample_for(thread, caller, block.bytes(), false);
    if (!sample) return;
    sample->weight = weight;
    {
      const std::lock_guard lock(mutex_);
      samples_.add_block(block.start, std::move(*sample));
      interposer_.interval.store(interval_for(samples_.block_count()), std::memory_order_relaxed);
    }
    keep_live_views_fresh(thread, caller);
  });
}

void HeapSampler::forget(const heap::Caller& caller, std::uintptr_t block) {
  if (stacks_.is_layer(caller.address)) return;
  guarded([&] {
    const std::lock_guard lock(mutex_);
    samples_.remove_block(block);
  });
}

void HeapSampler::freeing(heap::Thread& /*thread*/, const heap::Caller& caller,
                          AddressRange memory) {
  const bool is_unmap = std::string_view(caller.function) == "munmap";
  if (stacks_.is_layer(caller.address) || (is_unmap && stacks_.is_allocator(caller.address)))
    return;
  guarded([&] { on_free_(caller, memory); });
}

heap::Mapped HeapSampler::mapped(heap::Thread& thread, const heap::Caller& caller,
                                 AddressRange range, heap::Mapped content) {
  heap::Mapped before = heap::Mapped::other;
  if (stacks_.is_layer(caller.address) || stacks_.is_allocator(caller.address)) return before;
  guarded([&] {
    std::optional<HeapSample> sample;
    if (content == heap::Mapped::writable) sample = sample_for(thread, caller, range.bytes(), true);
    if (content == heap::Mapped::reserved) sample.emplace();
    {
      const std::lock_guard lock(mutex_);
      before = samples_.remove_mappings(range);
      if (!sample) return;
      samples_.add_mapping(range, std::move(*sample));
    }
    if (content == heap::Mapped::writable) keep_live_views_fresh(thread, caller);
  });
  return before;
}

void HeapSampler::made_writable(heap::Thread& thread, const heap::Caller& caller,
                                AddressRange range) {
  if (stacks_.is_layer(caller.address) || stacks_.is_allocator(caller.address)) return;
  guarded([&] {
    if (const std::lock_guard lock(mutex_); !samples_.has_reserved(range)) return;
    const std::optional<HeapSample> sample = sample_for(thread, caller, range.bytes(), true);
    const std::lock_guard lock(mutex_);
    if (sample) samples_.open_reserved(range, *sample);
  });
}

void HeapSampler::add_driver(const void* code) {
  const std::optional<AddressRange> module = stacks_.add_driver(code);
  const std::lock_guard lock(mutex_);
  if (module) sites_.give_to_driver(*module);
}

// If there are too many sizes, the new one takes the place of a neighbour.
void HeapSampler::add_memory_object(std::uint64_t bytes) {
  constexpr std::size_t most_sizes = 4096;
  const std::lock_guard lock(mutex_);
  const auto added = object_sizes_.insert(bytes).first;
  if (object_sizes_.size() > most_sizes)
    object_sizes_.erase(added != object_sizes_.begin() ? std::prev(added) : std::next(added));
}

void HeapSampler::settle(Claim& claim, const Claim& outcome) {
  const std::lock_guard lock(mutex_);
  claim = outcome;
}

void HeapSampler::count_call(HeapHistory::Call call) {
  const std::uint64_t tick = history_.count(call);
  if (tick != 0 || history_.is_due_by_time()) take_reading(tick);
}

void HeapSampler::take_reading(std::uint64_t tick) {
  on_side_stack([&] {
    const std::lock_guard lock(mutex_);
    if (!history_.is_due_at(tick)) return;  // the spacing grew while this thread waited
    ledger::HeapReadingRecord reading = history_.begin_reading(tick);
    reading.memory = memory_.read();
    ownership_.divide(samples_, reading);
    sites_.write_tallies(reading.column);
    history_.add(reading);
  });
}

}  // namespace clleak::layer
