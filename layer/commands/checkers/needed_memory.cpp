#include "layer/commands/checkers/needed_memory.hpp"

#include "layer/objects/unseen.hpp"

namespace clleak::layer {

std::atomic<std::uint32_t>& NeededMemory::count_at(std::uintptr_t address) {
  return counts_[address / page_bytes % counts_.size()];
}

bool NeededMemory::may_have_need_in(AddressRange memory) {
  constexpr std::uint64_t most_pages = 64;
  if (memory.bytes() > most_pages * page_bytes) return true;
  for (std::uintptr_t page = memory.start & -page_bytes; page < memory.end; page += page_bytes) {
    if (count_at(page).load(std::memory_order_relaxed) != 0) return true;
  }
  return false;
}

void NeededMemory::erase_if(AddressRange range, auto select) {
  needs_.erase_if(range, [&](const Need& need) {
    if (!select(need)) return false;
    --count_at(need.range.start);
    return true;
  });
}

void NeededMemory::add(const Need& need) {
  constexpr std::size_t most = 1 << 17;
  if (need.range.empty()) return;
  // In order, the newest command is the last to be waited for, so it takes the place of those with
  // the same memory.
  const std::uint64_t key =
      commands_.queue(need.id.queue())->is_in_order() ? need.id.queue() : need.id.bits();
  const std::lock_guard lock(mutex_);
  if (Need* same = needs_.find_exact(need.range, key)) {
    if (same->id.bits() < need.id.bits()) *same = need;
    return;
  }
  if (adds_until_sweep_-- == 0) {
    erase_if(all_addresses,
             [&](const Need& old) { return commands_.waited(old.id) == Waited::yes; });
    adds_until_sweep_ = needs_.size() / 2 + 64;
  }
  if (needs_.size() >= most) return commands_.all().ledger.count_skip(ledger::Check::freed_early);
  needs_.add(need.range, key, need);
  ++count_at(need.range.start);
  if (!any_) any_ = true;
}

void NeededMemory::forget_all() {
  if (!any_) return;
  const std::lock_guard lock(mutex_);
  erase_if(all_addresses, [](const Need&) { return true; });
  any_ = false;
}

std::optional<NeededMemory::Need> NeededMemory::free(AddressRange memory) {
  if (!may_have_need_in(memory)) return {};
  std::optional<Need> unwaited;
  bool is_in_doubt = false;
  const std::lock_guard lock(mutex_);
  erase_if(memory, [&](const Need& need) {
    // The gaps of a rectangle, or a size that is too large, may reach into another block.
    if (!memory.contains(need.range.start)) return false;
    const Waited waited = commands_.waited(need.id);
    if (waited == Waited::no && !unwaited) unwaited = need;
    is_in_doubt = is_in_doubt || waited == Waited::perhaps;
    return true;
  });
  if (needs_.size() == 0) any_ = false;
  if (is_in_doubt && !unwaited) commands_.all().ledger.count_skip(ledger::Check::freed_early);
  // The program may have waited through an unknown function, which is a gap of its own.
  return unseen.events ? std::nullopt : unwaited;
}

}  // namespace clleak::layer
