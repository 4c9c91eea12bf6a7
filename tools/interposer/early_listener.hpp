// The layer starts at the first OpenCL call. By then a JVM has mapped its heap, and a program may
// have loaded its data. So this listens until then, with no lock, no stacks and fixed tables.
#pragma once

#include <array>
#include <atomic>

#include "common/heap/interposer.hpp"

namespace clleak::interposer {

class EarlyListener final : public heap::Listener {
 public:
  // With so few samples, the table has room for some gigabytes.
  static constexpr std::uint64_t interval = 512 << 10;

  explicit constexpr EarlyListener(heap::Marks& shared_marks) : marks_(shared_marks) {}

  void allocated(heap::Thread& thread, const heap::Caller& caller, AddressRange block,
                 std::uint64_t weight) override;
  void forget(const heap::Caller& caller, std::uintptr_t block) override;
  void freeing(heap::Thread& /*thread*/, const heap::Caller& /*caller*/,
               AddressRange /*memory*/) override {}
  heap::Mapped mapped(heap::Thread& thread, const heap::Caller& caller, AddressRange range,
                      heap::Mapped content) override;
  void made_writable(heap::Thread& thread, const heap::Caller& caller, AddressRange range) override;

  // Call it once, when new events have stopped coming here.
  void hand_over(heap::Thread& thread, heap::Listener& heir);

 private:
  struct Block {
    std::atomic<std::uintptr_t> start;
    std::uint64_t bytes;
    std::uintptr_t caller;
  };
  struct Change {
    std::atomic<std::uintptr_t> caller;  // it is set last
    AddressRange range;
    heap::Mapped content;
    bool is_protection;
  };

  struct Tables {
    std::array<Block, 1U << 14U> blocks;  // a sample whose place is taken is dropped
    std::array<Change, 1U << 13U> changes;
    std::atomic<std::size_t> change_count;
  };

  static Block& place_of(std::uintptr_t block);
  static void log(const heap::Caller& caller, AddressRange range, heap::Mapped content,
                  bool is_protection);

  heap::Marks& marks_;
  static inline constinit Tables
      tables{};  // not a member, so that its zeros take no room in the file
};

}  // namespace clleak::interposer
