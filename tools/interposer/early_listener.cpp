#include "tools/interposer/early_listener.hpp"

#include <algorithm>
#include <span>

namespace clleak::interposer {

EarlyListener::Block& EarlyListener::place_of(std::uintptr_t block) {
  return tables.blocks[heap::Marks::place_of(block) % tables.blocks.size()];
}

void EarlyListener::allocated(heap::Thread& /*thread*/, const heap::Caller& caller,
                              AddressRange block, std::uint64_t /*weight*/) {
  forget(caller, block.start);
  Block& place = place_of(block.start);
  std::uintptr_t empty = 0;
  if (!place.start.compare_exchange_strong(empty, block.start)) return;
  place.bytes = block.bytes();
  place.caller = caller.address;
  marks_.add(block.start);
}

void EarlyListener::forget(const heap::Caller& /*caller*/, std::uintptr_t block) {
  std::uintptr_t expected = block;
  if (place_of(block).start.compare_exchange_strong(expected, 0)) marks_.remove(block);
}

void EarlyListener::log(const heap::Caller& caller, AddressRange range, heap::Mapped content,
                        bool is_protection) {
  const std::size_t index = tables.change_count++;
  if (index >= tables.changes.size()) return;
  Change& change = tables.changes[index];
  change.range = range;
  change.content = content;
  change.is_protection = is_protection;
  change.caller = caller.address;
}

// It does not know what had been there, so a mapping that is moved this early is lost from sight.
heap::Mapped EarlyListener::mapped(heap::Thread& /*thread*/, const heap::Caller& caller,
                                   AddressRange range, heap::Mapped content) {
  log(caller, range, content, false);
  return heap::Mapped::other;
}

void EarlyListener::made_writable(heap::Thread& /*thread*/, const heap::Caller& caller,
                                  AddressRange range) {
  log(caller, range, heap::Mapped::writable, true);
}

void EarlyListener::hand_over(heap::Thread& thread, heap::Listener& heir) {
  for (Block& block : tables.blocks) {
    const std::uintptr_t start = block.start != 0 ? block.start.exchange(0) : 0;
    if (start == 0) continue;
    heir.allocated(thread, {"malloc", block.caller, 0}, {start, start + block.bytes},
                   std::max(block.bytes, interval));
    marks_.remove(start);
  }
  // With a part of the changes missing, there is no telling which mappings are still there.
  const std::size_t count = tables.change_count;
  if (count > tables.changes.size()) return;
  for (const Change& change : std::span(tables.changes).first(count)) {
    const heap::Caller caller{"mmap", change.caller, 0};
    if (caller.address == 0) continue;
    if (change.is_protection) {
      heir.made_writable(thread, caller, change.range);
    } else {
      heir.mapped(thread, caller, change.range, change.content);
    }
  }
}

}  // namespace clleak::interposer
