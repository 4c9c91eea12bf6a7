// What the interposer and the layer know of each other.
//
// Under --heap the launcher preloads the interposer, which stands in front of malloc and mmap. It
// picks the samples, and hands them to the layer's Listener. They meet only through this header.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "common/platform/address_range.hpp"

namespace clleak::heap {

// The interposer exports its Interposer under this name. Any change to this file needs a new one.
#define CLLEAK_INTERPOSER_SYMBOL "clleak_interposer_1"

// On average, a thread takes one sample for each so many bytes that it allocates.
inline constexpr std::uint64_t usual_interval = 32 << 10;

// Whose code a thread is running, as far as the calls that it is in can tell.
enum class Running : std::uint8_t {
  unknown,
  driver,    // it is in an OpenCL call, or the driver has started it
  callback,  // of the program's
};

// The interposer has one for each thread.
struct Thread {
  std::int64_t until_sample;   // bytes
  std::uint64_t stratum_left;  // the bytes of its stratum that come after that sample
  std::uint64_t random;
  void* call;               // the layer's: the OpenCL call that the thread is in
  std::uint32_t last_call;  // likewise: the stack of the last one that had any
  Running running;
  bool is_busy;  // inside the allocator or the listener, whose own allocations are not followed
};

// Where one of the interposer's functions was called from.
struct Caller {
  const char* function;
  std::uintptr_t address;  // to return to
  std::uintptr_t frame;    // that function's own, with a frame pointer; 0 once it has returned
};

enum class Mapped : std::uint8_t {
  other,     // a file, a device, or nothing any more
  reserved,  // anonymous memory that cannot be written yet
  writable,  // anonymous memory
};

// Its methods run on the program's threads, just outside the allocator. They must not throw.
class Listener {
 public:
  // A sample, which stands for `weight` bytes. It replaces any other at that address.
  virtual void allocated(Thread&, const Caller&, AddressRange block, std::uint64_t weight) = 0;
  // The block has a mark, and is about to be freed or has been freed in some unseen way.
  virtual void forget(const Caller&, std::uintptr_t block) = 0;
  // Any memory that is about to be freed or unmapped, while Interposer::watches_frees is set.
  virtual void freeing(Thread&, const Caller&, AddressRange) = 0;
  // It replaces whatever was there. Returns what had been at its start.
  virtual Mapped mapped(Thread&, const Caller&, AddressRange, Mapped) = 0;
  virtual void made_writable(Thread&, const Caller&, AddressRange) = 0;

 protected:
  Listener() = default;
  Listener(const Listener&) = default;
  Listener& operator=(const Listener&) = default;
  ~Listener() = default;
};

// Counts the samples by a hash of their address, so that to free any other block takes no lock.
class Marks {
 public:
  [[nodiscard]] bool may_have(std::uintptr_t block) const {
    return counts_[place_of(block)].load(std::memory_order_relaxed) != 0;
  }
  void add(std::uintptr_t block) { change(block, 1); }
  void remove(std::uintptr_t block) { change(block, -1); }

  static std::size_t place_of(std::uintptr_t block) { return block * 0x9e3779b97f4a7c15 >> 46U; }

 private:
  // A count that has reached its highest value stays there.
  void change(std::uintptr_t block, int by) {
    std::atomic<std::uint8_t>& count = counts_[place_of(block)];
    std::uint8_t old = count.load(std::memory_order_relaxed);
    while (old != UINT8_MAX &&
           !count.compare_exchange_weak(old, static_cast<std::uint8_t>(old + by))) {
    }
  }

  std::array<std::atomic<std::uint8_t>, 1U << 18U> counts_{};
};

struct Interposer {
  Thread& (*this_thread)();
  // Tells the listener of what has been allocated so far, and from then on of all that follows. A
  // forked child has no listener until it calls this again. Null ends the listening.
  void (*listen)(Listener*);

  Marks* marks;
  std::atomic<std::uint64_t> interval;
  std::atomic<bool> watches_frees;
};

}  // namespace clleak::heap
