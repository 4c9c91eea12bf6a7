#include "layer/commands/checkers/host_transfers.hpp"

#include <algorithm>
#include <mutex>

#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"
#include "layer/commands/checkers/host_sample.hpp"
#include "layer/objects/unseen.hpp"

namespace clleak::layer {
namespace {

constexpr std::size_t most_writes = 256;
constexpr std::size_t most_fills = 64;

}  // namespace

// Memory that cannot be read now, such as a device's, is not watched.
bool HostTransfers::take_sample(Write& write) {
  const HostSample sample = HostSample::of(pid_, write.range);
  write.hash = sample.hash;
  if (sample.error == 0) [[likely]]
    return true;
  if (sample.error != EFAULT)
    counters::set(commands_.all().ledger.header().sample_error, sample.error);
  return false;
}

void HostTransfers::compare(const Write& write) {
  if (write.may_be_gated) return;
  const HostSample sample = HostSample::of(pid_, write.range);
  if (sample.error != 0 || sample.hash != write.hash) [[unlikely]]
    report_change(write, sample.error);
}

template <class Select>
void HostTransfers::compare_and_drop(Select select) {
  auto kept = writes_.begin();
  for (const Write& write : writes_) {
    if (select(write)) {
      compare(write);
    } else {
      *kept++ = write;
    }
  }
  writes_.erase(kept, writes_.end());
  update_any();
}

// Whether a command may have used the range, or the program may have waited, with no sign of it
// here.
bool HostTransfers::may_have_unseen_cause(AddressRange range) const {
  return unseen.events || unseen.objects || unseen.host_pointers ||
         commands_.may_have_missed_waits() || host_buffers_.is_used(range);
}

CLLEAK_RARE_PATH void HostTransfers::report_change(const Write& write, int error) {
  if ((error != 0 && error != EFAULT) || may_have_unseen_cause(write.range)) return;
  AddressRange stack{};
  on_side_stack([&] { stack = stack_of_this_thread(); });
  ledger::Reason reason = ledger::Reason::changed;
  if (stack.contains(write.range.start)) reason = ledger::Reason::changed_on_stack;
  if (error != 0) reason = ledger::Reason::freed;
  faults_.add({.reason = reason, .type = write.type, .stack = write.stack}, write.bytes);
}

// Returns whether a command writes to the range.
CLLEAK_SIDE_PATH bool HostTransfers::note_use_of_fills(AddressRange range) {
  bool is_filled = false;
  for (Fill& fill : fills_) {
    if (!fill.range.overlaps(range)) continue;
    fill.read = 0;
    is_filled = true;
  }
  return is_filled;
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void HostTransfers::make_room_for_write() {
  mutex_.stop_spinning();
  if (writes_.size() < most_writes)
    return writes_.reserve(writes_.empty() ? 8 : 2 * writes_.size());
  const auto newer_half = writes_.begin() + most_writes / 2;
  std::for_each(writes_.begin(), newer_half, [&](const Write& old) { compare(old); });
  writes_.erase(writes_.begin(), newer_half);
}

void HostTransfers::add_write(const Transfer& write) {
  Write watched{write};
  const bool can_watch = write.may_be_gated || take_sample(watched);
  const std::lock_guard lock(mutex_);
  if ((!fills_.empty() && note_use_of_fills(write.range)) || !can_watch) return;
  if (writes_.size() == writes_.capacity()) make_room_for_write();
  writes_.push_back(watched);
  any_.store(true, std::memory_order_release);
}

// Past the limit, one entry for each queue stands for all its further commands.
void HostTransfers::keep(const Fill& fill) {
  any_.store(true, std::memory_order_release);
  if (fills_.size() < most_fills) return fills_.push_back(fill);
  const auto sum = std::ranges::find_if(fills_, [&](const Fill& other) {
    return other.with_earlier && other.id.queue() == fill.id.queue();
  });
  if (sum == fills_.end()) return fills_.push_back({fill.id, fill.range, 0, true, true});
  if (fill.id.number() > sum->id.number()) sum->id = fill.id;
  sum->range = {std::min(sum->range.start, fill.range.start),
                std::max(sum->range.end, fill.range.end)};
}

CLLEAK_SIDE_PATH void HostTransfers::add_read(const Transfer& read) {
  const Fill fill{read.id, read.range, read.stack, read.range.bytes() != read.bytes};
  // Tiles of one image, or pieces with a shared edge, are not the same memory.
  const auto is_repeated = [&](const Fill& earlier) {
    if (earlier.read == 0) return false;
    return earlier.range.start == fill.range.start ||
           (!earlier.has_gaps && earlier.range.covers(fill.range)) ||
           (!fill.has_gaps && fill.range.covers(earlier.range));
  };
  const LongLockGuard lock(mutex_);
  const auto earlier = std::ranges::find_if(fills_, is_repeated);
  if (earlier == fills_.end()) return keep(fill);
  const Index earlier_read = std::exchange(earlier->read, 0);
  const bool is_fault = !read.may_be_gated && commands_.is_unwaited(earlier->id);
  if (earlier->id.queue() == fill.id.queue() && fill.range.covers(earlier->range) &&
      commands_.queue(fill.id.queue())->is_in_order()) {
    *earlier = fill;
  } else {
    keep(fill);
  }
  if (!is_fault || may_have_unseen_cause(read.range)) return;
  faults_.add({.reason = ledger::Reason::read_again,
               .type = read.type,
               .stack = read.stack,
               .earlier_read = earlier_read},
              read.bytes);
}

CLLEAK_SIDE_PATH void HostTransfers::add_fill(CommandId id, AddressRange range) {
  const LongLockGuard lock(mutex_);
  keep({id, range});
}

CLLEAK_SIDE_PATH void HostTransfers::before_read(AddressRange range) {
  if (!any()) return;
  const LongLockGuard lock(mutex_);
  compare_and_drop([&](const Write& write) { return write.range.overlaps(range); });
}

CLLEAK_SIDE_PATH void HostTransfers::stop_watching(AddressRange range) {
  if (!any()) return;
  const LongLockGuard lock(mutex_);
  note_use_of_fills(range);
  compare_and_drop([&](const Write& write) { return write.range.overlaps(range); });
}

void HostTransfers::excuse(AddressRange range, std::span<const CommandId> fills) {
  const LongLockGuard lock(mutex_);
  note_use_of_fills(range);
  std::erase_if(writes_, [&](const Write& write) { return write.range.overlaps(range); });
  for (const CommandId id : fills) keep({id, range});
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void HostTransfers::settle_waited() {
  const LongLockGuard lock(mutex_);
  std::erase_if(fills_, [&](const Fill& fill) {
    return fill.with_earlier ? commands_.queue(fill.id.queue())->is_waited_up_to(fill.id.number())
                             : !commands_.is_unwaited(fill.id);
  });
  compare_and_drop([&](const Write& write) { return !commands_.is_unwaited(write.id); });
}

void HostTransfers::sample_gated_writes() {
  if (!any()) return;
  const LongLockGuard lock(mutex_);
  // A write may have come behind a new user event since the caller looked.
  if (commands_.all().user_events.any_pending()) return;
  for (Write& write : writes_) {
    if (write.may_be_gated) write.may_be_gated = !take_sample(write);
  }
}

void HostTransfers::forget_queue(Index queue) {
  if (!any()) return;
  const LongLockGuard lock(mutex_);
  compare_and_drop([&](const Write& write) { return write.id.queue() == queue; });
}

}  // namespace clleak::layer
