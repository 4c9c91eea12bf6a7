#include "tools/interposer/events.hpp"

#include <atomic>
#include <new>

#include "common/platform/interposing.hpp"
#include "tools/interposer/early_listener.hpp"

namespace clleak::interposer {
namespace {

constinit EarlyListener early_listener(marks);

// Null until the layer starts. What it points at is null in a forked child, from before any fork
// handler runs: the listener's locks may be taken there for good, and its ledger is gone.
constinit std::atomic<std::atomic<heap::Listener*>*> layers_listener = nullptr;

void listen(heap::Listener* listener) {
  std::atomic<heap::Listener*>* place = layers_listener;
  if (place != nullptr) return place->store(listener);
  void* page = listener != nullptr ? page_wiped_on_fork() : nullptr;
  if (page == nullptr) return;
  layers_listener = new (page) std::atomic(listener);
  tell_listener([](heap::Listener& heir) { early_listener.hand_over(this_thread, heir); });
}

// Each stretch of `interval` bytes is a stratum, with one sample at a random place. That is as free
// of bias as random gaps are, and gives closer figures. Equal runs get the same places.
void draw_next_sample(heap::Thread& thread, std::uint64_t interval) {
  thread.random = thread.random * 6364136223846793005U + 1442695040888963407U;
  const std::uint64_t place = (thread.random >> 32U) * interval >> 32U;
  thread.until_sample += static_cast<std::int64_t>(thread.stratum_left + place);
  thread.stratum_left = interval - place;
}

// The bytes that a new block stands for, or 0 if it is no sample.
std::uint64_t weight_of(heap::Thread& thread, std::size_t bytes) {
  const std::uint64_t interval = shared.interval.load(std::memory_order_relaxed);
  if (thread.stratum_left == 0) {
    static std::atomic<std::uint64_t> threads = 0;
    thread.random = ++threads * 0x9e3779b97f4a7c15;
    draw_next_sample(thread, interval);
  }
  if (bytes >= interval) {  // it stands for itself, and takes no part in the drawing
    thread.until_sample += static_cast<std::int64_t>(bytes);
    return bytes;
  }
  std::uint64_t weight = 0;
  for (; thread.until_sample < 0; weight += interval) draw_next_sample(thread, interval);
  return weight;
}

// Before any other thread can need them.
__attribute__((constructor)) void find_next_functions() { next(); }

}  // namespace

constinit heap::Interposer shared{[]() -> heap::Thread& { return this_thread; }, listen,

                                  &marks, EarlyListener::interval, false};

heap::Listener* current_listener() {
  const std::atomic<heap::Listener*>* place = layers_listener;
  return place != nullptr ? place->load() : &early_listener;
}

void note_allocation(const heap::Caller& caller, void* block, std::size_t bytes) {
  const std::uint64_t weight = weight_of(this_thread, bytes);
  const auto range = AddressRange::at(block, bytes);
  tell_listener([&](heap::Listener& listener) {
    if (marks.may_have(range.start)) listener.forget(caller, range.start);
    if (weight != 0) listener.allocated(this_thread, caller, range, weight);
  });
}

void note_free(const heap::Caller& caller, void* block) {
  if (block == nullptr) return;
  tell_listener([&](heap::Listener& listener) {
    const auto start = reinterpret_cast<std::uintptr_t>(block);
    if (marks.may_have(start)) listener.forget(caller, start);
    if (!shared.watches_frees || this_thread.running == heap::Running::driver) return;
    const std::size_t bytes = next().usable_size != nullptr ? next().usable_size(block) : 1;
    listener.freeing(this_thread, caller, {start, start + bytes});
  });
}

}  // namespace clleak::interposer
