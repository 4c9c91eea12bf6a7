#include "layer/commands/checkers/host_transfers.hpp"

#include <algorithm>
#include <optional>

#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"
#include "layer/objects/unseen.hpp"

namespace clleak::layer {

using ledger::Check;

// Holds the lock for work that looks at sources which may be gone.
class HostTransfers::Comparing : ScopeGuard {
 public:
  explicit Comparing(HostTransfers& owner) : lock_(owner.mutex_), sampler_(owner.sampler_) {
    sampler_.forget();
  }
  ~Comparing() { sampler_.forget(); }

 private:
  std::lock_guard<Mutex> lock_;
  SourceSampler& sampler_;
};

bool HostTransfers::compare(const Transfer& write) {
  if (!write.has_sample) return true;
  const Comparison result = sampler_.compare(write.range, write.sample);
  if (result != Comparison::same) [[unlikely]]
    report_change(write, result);
  return result == Comparison::same;
}

// Whether a command may have used the range, or the program may have waited, with no sign of it
// here. An unknown function is a gap of its own.
bool HostTransfers::may_have_unseen_cause(AddressRange range) const {
  return unseen.events || unseen.objects || host_buffers_.is_used(range);
}

CLLEAK_RARE_PATH void HostTransfers::report_change(const Transfer& write, Comparison change) {
  if (may_have_unseen_cause(write.range)) return;
  if (write.is_in_doubt) return commands_.all().ledger.count_skip(Check::changed_source);
  ledger::Reason reason = ledger::Reason::changed;
  if (stack_of_this_thread().contains(write.range.start)) reason = ledger::Reason::changed_on_stack;
  if (change == Comparison::gone) reason = ledger::Reason::freed;
  faults_.add({.reason = reason, .type = write.type, .stack = write.stack}, write.bytes);
}

// A loop may repeat a transfer without end. In order, the newest is the last to be waited for, so
// it can take the place of those with the same memory.
CLLEAK_SIDE_PATH void HostTransfers::replace_older(TransferSet& set, const Transfer& transfer) {
  if (!commands_.queue(transfer.id.queue())->is_in_order()) return;
  set.erase_overlapping(transfer.range, [&](const Transfer& old) {
    const bool is_replaced = old.range == transfer.range && old.id.queue() == transfer.id.queue() &&
                             old.id.number() < transfer.id.number() &&
                             (transfer.has_sample || !old.has_sample);
    if (is_replaced && old.has_sample && old.sample != transfer.sample)
      report_change(old, Comparison::changed);
    return is_replaced;
  });
}

// Returns false if there is no room. A check that is skipped for that reason is a gap in the
// report.
bool HostTransfers::keep(TransferSet& set, const Transfer& transfer) {
  constexpr std::size_t many = 1024;
  constexpr std::size_t most = 65536;
  if (set.size() >= many) [[unlikely]]
    replace_older(set, transfer);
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
  const std::lock_guard lock(mutex_);
  if ((fills_.size() != 0 || !last_unkept_fill_.empty()) && is_filled(write.range)) return;
  // Under the lock, so that a thread which sets the user event now will find the write.
  const CommandId gate = commands_.gate_of(write.id);
  if (!gate) {
    write.has_sample = sampler_.take(write.range, write.sample);
    if (!write.has_sample) return;  // what the host cannot read, it cannot change either
  }
  if (!keep(writes_, write)) return commands_.all().ledger.count_skip(Check::changed_source);
  if (gate) gated_[{gate.bits(), write.id.queue()}].push_back(write.id.number());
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
  // A benchmark repeats one read with nothing between, and gets the same data each time.
  const bool is_repeat = read.call_number == earlier->call_number + 1 &&
                         read.range == earlier->range && read.device_side != 0 &&
                         read.device_side == earlier->device_side;
  faults_.add({.reason = ledger::Reason::read_again,
               .type = read.type,
               .is_harmless = static_cast<std::uint8_t>(is_repeat),
               .stack = read.stack,
               .enqueued = earlier->stack},
              read.bytes);
}

CLLEAK_SIDE_PATH void HostTransfers::add_fill(CommandId id, AddressRange range) {
  const std::lock_guard lock(mutex_);
  keep_fill(id, range);
}

CLLEAK_SIDE_PATH void HostTransfers::stop_watching(AddressRange range, bool is_used) {
  if (!any()) return;
  const Comparing comparing(*this);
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
  const Comparing comparing(*this);
  const auto is_over = [&](const Transfer& old) { return commands_.waited(old.id) == Waited::yes; };
  commands_.take_newly_waited([&](const CommandSpan& reached) {
    for (TransferSet* set : {&reads_, &fills_}) set->erase_among(reached, is_over);
    writes_.erase_among(reached, [&](Transfer& write) { return settle_write(write); });
  });
  std::erase_if(last_unkept_fill_, [&](const auto& last) {
    return last.second < commands_.queue(last.first)->surely_waited_before();
  });
  any_.store(writes_.size() + fills_.size() + last_unkept_fill_.size() != 0,
             std::memory_order_release);
}

void HostTransfers::sample_gated_writes(CommandId user_event) {
  const Comparing comparing(*this);  // a write that has been aborted may have lost its source
  for (auto entry = gated_.lower_bound({user_event.bits(), 0});
       entry != gated_.end() && entry->first.first == user_event.bits();
       entry = gated_.erase(entry)) {
    const Index queue = entry->first.second;
    for (std::list<std::uint64_t>& numbers = entry->second; !numbers.empty();) {
      const std::uint64_t number = numbers.front();
      const CommandId gate = commands_.gate_of({queue, number});
      if (!gate) {
        numbers.pop_front();
        writes_.erase_among({queue, number, number + 1}, [&](Transfer& write) {
          if (commands_.waited(write.id) != Waited::yes)
            write.has_sample = sampler_.take(write.range, write.sample);
          return !write.has_sample;
        });
        continue;
      }
      std::list<std::uint64_t>& still_gated = gated_[{gate.bits(), queue}];
      if (commands_.queue(queue)->is_in_order()) {  // the later writes are behind that event too
        still_gated.splice(still_gated.end(), numbers);
      } else {
        still_gated.splice(still_gated.end(), numbers, numbers.begin());
      }
    }
  }
}

void HostTransfers::forget_queue(Index queue) {
  if (!any()) return;
  const Comparing comparing(*this);
  writes_.erase_among({queue, 0, commands_.queue(queue)->position()}, [&](const Transfer& write) {
    compare(write);
    return true;
  });
}

}  // namespace clleak::layer
