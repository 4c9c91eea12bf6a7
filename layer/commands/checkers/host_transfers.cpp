#include "layer/commands/checkers/host_transfers.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"
#include "layer/objects/unseen.hpp"

namespace clleak::layer {

using ledger::Check;

HostSample HostTransfers::sample_of(AddressRange range) {
  const HostSample sample = HostSample::of(pid_, range);
  if (sample.error != 0 && sample.error != EFAULT) [[unlikely]]
    counters::set(commands_.all().ledger.header().sample_error, sample.error);
  return sample;
}

// Memory that cannot be read now, such as a device's, gets no hash.
void HostTransfers::take_sample(Transfer& write) {
  if (const HostSample sample = sample_of(write.range); sample.error == 0) write.hash = sample.hash;
}

bool HostTransfers::compare(const Transfer& write) {
  if (!write.hash) return true;
  const HostSample sample = sample_of(write.range);
  if (sample.error == 0 && sample.hash == write.hash) [[likely]]
    return true;
  report_change(write, sample.error);
  return false;
}

// Whether a command may have used the range, or the program may have waited, with no sign of it
// here. An unknown function is a gap of its own.
bool HostTransfers::may_have_unseen_cause(AddressRange range) const {
  return unseen.events || unseen.objects || host_buffers_.is_used(range);
}

CLLEAK_RARE_PATH void HostTransfers::report_change(const Transfer& write, int error) {
  if ((error != 0 && error != EFAULT) || may_have_unseen_cause(write.range)) return;
  if (write.is_in_doubt) return commands_.all().ledger.count_skip(Check::changed_source);
  AddressRange stack{};
  on_side_stack([&] { stack = stack_of_this_thread(); });
  ledger::Reason reason = ledger::Reason::changed;
  if (stack.contains(write.range.start)) reason = ledger::Reason::changed_on_stack;
  if (error != 0) reason = ledger::Reason::freed;
  faults_.add({.reason = reason, .type = write.type, .stack = write.stack}, write.bytes);
}

// Returns false if there is no room. A loop may repeat a transfer without end. In order, the newest
// is the last to be waited for, so in a large set it takes the place of those with the same memory.
bool HostTransfers::keep(TransferSet& set, const Transfer& transfer) {
  constexpr std::size_t many = 1024;
  constexpr std::size_t most = 65536;
  if (set.size() >= many && commands_.queue(transfer.id.queue())->is_in_order()) [[unlikely]] {
    set.erase_overlapping(transfer.range, [&](const Transfer& old) {
      const bool is_replaced =
          old.range == transfer.range && old.id.queue() == transfer.id.queue() &&
          old.id.number() < transfer.id.number() && (transfer.hash || !old.hash);
      if (is_replaced) compare(old);
      return is_replaced;
    });
  }
  if (set.size() == most) return false;
  set.add(transfer);
  any_.store(true, std::memory_order_release);
  return true;
}

void HostTransfers::keep_fill(CommandId id, AddressRange range) {
  if (range.empty() || keep(fills_, {id, range})) return;
  std::uint64_t& last = last_unkept_fill_[id.queue()];
  last = std::max(last, id.number());
}

// Whether a command may yet write to a new source. That also uses what a read has put there.
CLLEAK_SIDE_PATH bool HostTransfers::is_filled(AddressRange range) {
  reads_.erase_overlapping(range, [](const Transfer&) { return true; });
  const Transfer* fill = fills_.find(range);
  const bool is_unsure =
      fill != nullptr ? commands_.waited(fill->id) == Waited::perhaps : !last_unkept_fill_.empty();
  if (is_unsure) commands_.all().ledger.count_skip(Check::changed_source);
  return is_unsure || fill != nullptr;
}

void HostTransfers::add_write(Transfer write) {
  const bool may_be_gated = commands_.may_wait_for_user_event(write.id);
  if (!may_be_gated) take_sample(write);
  const std::lock_guard lock(mutex_);
  if ((fills_.size() != 0 || !last_unkept_fill_.empty()) && is_filled(write.range)) return;
  // Under the lock, so that a thread which sets the user event now will find the write.
  if (may_be_gated && commands_.waits_for_user_event(write.id)) {
    any_gated_ = true;
  } else if (may_be_gated) {
    take_sample(write);
  }
  if (!keep(writes_, write)) commands_.all().ledger.count_skip(Check::changed_source);
}

CLLEAK_SIDE_PATH void HostTransfers::add_read(const Transfer& read) {
  // Tiles of one image, or pieces with a shared edge, are not the same memory.
  const auto covers = [](const Transfer& whole, const Transfer& piece) {
    return whole.range.bytes() == whole.bytes && whole.range.covers(piece.range);
  };
  const std::lock_guard lock(mutex_);
  std::optional<Transfer> earlier;
  reads_.erase_overlapping(read.range, [&](const Transfer& other) {
    if (earlier ||
        (other.range.start != read.range.start && !covers(other, read) && !covers(read, other)))
      return false;
    earlier = other;
    return true;
  });
  keep_fill(read.id, read.range);
  if (!keep(reads_, read)) commands_.all().ledger.count_skip(Check::repeated_read);
  if (!earlier || commands_.waits_for_user_event(read.id) || may_have_unseen_cause(read.range))
    return;
  const Waited waited = commands_.waited(earlier->id);
  if (waited == Waited::perhaps) commands_.all().ledger.count_skip(Check::repeated_read);
  if (waited != Waited::no) return;
  faults_.add({.reason = ledger::Reason::read_again,
               .type = read.type,
               .stack = read.stack,
               .earlier_read = earlier->stack},
              read.bytes);
}

CLLEAK_SIDE_PATH void HostTransfers::add_fill(CommandId id, AddressRange range) {
  const std::lock_guard lock(mutex_);
  keep_fill(id, range);
}

CLLEAK_SIDE_PATH void HostTransfers::stop_watching(AddressRange range, bool is_used) {
  if (!any()) return;
  const std::lock_guard lock(mutex_);
  if (is_used) reads_.erase_overlapping(range, [](const Transfer&) { return true; });
  writes_.erase_overlapping(range, [&](const Transfer& write) {
    compare(write);
    return true;
  });
}

void HostTransfers::excuse(AddressRange range, std::span<const CommandId> fills) {
  const std::lock_guard lock(mutex_);
  for (TransferSet* set : {&reads_, &writes_})
    set->erase_overlapping(range, [](const Transfer&) { return true; });
  for (const CommandId id : fills) keep_fill(id, range);
}

// Returns whether the check is over. If this wait may have been for the write, a change that has
// come before it is still a fault. Only a later one cannot be judged.
bool HostTransfers::settle_write(Transfer& write) {
  const Waited waited = commands_.waited(write.id);
  if (waited == Waited::no || (waited == Waited::perhaps && write.is_in_doubt)) return false;
  const bool is_unchanged = compare(write);
  write.is_in_doubt = true;
  return waited == Waited::yes || !is_unchanged;
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void HostTransfers::settle() {
  const std::lock_guard lock(mutex_);
  const auto reached = [&](Index queue) { return commands_.queue(queue)->reach_of_waits().second; };
  for (TransferSet* set : {&reads_, &fills_})
    set->erase_oldest(reached,
                      [&](const Transfer& old) { return commands_.waited(old.id) == Waited::yes; });
  writes_.erase_oldest(reached, [&](Transfer& write) { return settle_write(write); });
  std::erase_if(last_unkept_fill_, [&](const auto& last) {
    return last.second < commands_.queue(last.first)->reach_of_waits().first;
  });
  any_.store(writes_.size() + fills_.size() + last_unkept_fill_.size() != 0,
             std::memory_order_release);
}

void HostTransfers::sample_gated_writes() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(any_gated_, false)) return;
  Index held_up = 0;  // an in-order queue, whose later writes are behind the same user event
  writes_.erase_oldest([](Index) { return UINT64_MAX; },
                       [&](Transfer& write) {
                         if (write.hash || write.id.queue() == held_up) return false;
                         if (!commands_.waits_for_user_event(write.id)) {
                           take_sample(write);
                           return !write.hash;
                         }
                         any_gated_ = true;
                         if (commands_.queue(write.id.queue())->is_in_order())
                           held_up = write.id.queue();
                         return false;
                       });
}

void HostTransfers::forget_queue(Index queue) {
  if (!any()) return;
  const std::lock_guard lock(mutex_);
  writes_.erase_oldest([&](Index other) { return other == queue ? UINT64_MAX : 0; },
                       [&](const Transfer& write) {
                         compare(write);
                         return true;
                       });
}

}  // namespace clleak::layer
