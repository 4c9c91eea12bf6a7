#include "layer/sampling/history.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"
#include "common/platform/threads.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {

using ledger::SampleRecord;

static_assert(2 * History::series_length < SampleRecord::capacity);

// No record moves, so the history is whole wherever SIGKILL finds it. The newest sample stays.
template <class Drops>
void History::thin(Drops drops) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    if (i + 1 < samples_.size() && drops(at(samples_[i]))) {
      at(samples_[i + 1]).extend_over(at(samples_[i]), sites_.used(), queues_.used());
      --count(at(samples_[i]).by_calls != 0);
      pool_.give_back(samples_[i]);
    } else {
      samples_[kept++] = samples_[i];
    }
  }
  samples_.resize(kept);
}

CLLEAK_RARE_PATH void History::sample_by_calls(std::uint64_t call_number) {
  const KeepErrno keep_errno;
  on_side_stack([&] { add_to_series_by_calls(call_number); });
}

CLLEAK_RARE_PATH void History::sample_by_time() {
  const KeepErrno keep_errno;
  on_side_stack([&] { add_to_series_by_time(); });
}

void History::add_to_series_by_calls(std::uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  if (call_number % calls_apart_ != 0) return;  // the spacing grew while this thread waited
  take_sample(true, call_number);
  if (count(true) >= series_length) {
    calls_apart_ = calls_apart_ * 2;
    thin([&](const SampleRecord& old) {
      return old.by_calls != 0 && old.calls % calls_apart_ != 0;
    });
  }
  growth_warnings_.check(ledger_, samples_);
}

void History::add_to_series_by_time() {
  const std::lock_guard lock(mutex_);
  const std::uint32_t now = ledger_.time();
  next_time_ = now + time_apart_;
  take_sample(false, counters::get(ledger_.header().calls));
  if (count(false) >= series_length) {
    time_apart_ *= 2;
    bool drop = false;
    thin([&](const SampleRecord& old) { return old.by_calls == 0 && (drop = !drop); });
  }

  // Stale ledgers go by their age, and writing through a mapping need not change that.
  constexpr std::uint32_t minute = 60 * ledger::time_units_per_second;
  if (now - last_touch_ < minute) return;
  last_touch_ = now;
  touch_file(ledger_.path());
}

void History::take_sample(bool by_calls, std::uint64_t call_number) {
  const Index index = pool_.take();
  if (index == 0) return ledger_.count_loss(ledger::Loss::samples);
  SampleRecord sample{};
  sample.by_calls = by_calls ? 1 : 0;
  sample.serial = ++serial_;
  sample.time = ledger_.now();
  sample.calls = call_number;
  sample.memory = memory_.read();
  sample.live_bytes = live_memory_.bytes();
  sample.undestroyed_bytes = counters::get(ledger_.header().quarantined_bytes);
  sample_stacks(sample);
  sample_queues(sample);
  LedgerWriter::publish(at(index), sample);
  samples_.push_back(index);
  ++count(by_calls);
}

void History::sample_stacks(SampleRecord& sample) {
  const Index stacks = ledger_.size<ledger::StackRecord>();
  for (Index index = 1; index < stacks; ++index) {
    auto& stack = ledger_.at<ledger::StackRecord>(index);
    const ledger::Amount memory = counters::get(stack.memory.now.count) != 0
                                      ? live_memory_.amount_of(index)
                                      : ledger::Amount{};
    sample.memory_by_type[static_cast<std::size_t>(counters::get(stack.type))] += memory;
    if (live_counts::created(stack).count() == 0) continue;
    const ledger::Amount live = live_counts::live(stack);
    const std::uint64_t minimum = std::min(counters::get(stack.minimum), live.count);
    counters::set(stack.minimum, live.count);

    SampleRecord::Objects& type = sample.types[static_cast<std::size_t>(counters::get(stack.type))];
    type.live += live;
    type.minimum += minimum;
    type.created += live_counts::created(stack).count();
    sample.undestroyed_bytes += live_counts::undestroyed(stack).bytes;

    // Only the samples that are spaced in calls hand out columns, so that the machine's speed does
    // not decide which stacks have a history.
    constexpr std::uint64_t bytes_per_object = 64 << 10;
    constexpr std::uint64_t objects_per_heavy_one = 16;
    const std::uint64_t count = live_counts::live_or_kept(stack);
    const std::uint64_t weight = ledger::is_heavy(counters::get(stack.type))
                                     ? count * objects_per_heavy_one
                                     : count + live.bytes / bytes_per_object;
    const auto column = sample.by_calls != 0 && count > 1
                            ? sites_.claim(index, weight, {sample.serial, index, 0})
                            : sites_.find(index);
    if (column) {
      sample.site_minima[*column] =
          static_cast<std::uint32_t>(minimum + count - std::min(count, live.count));
    }
    sample_memory(sample, index, {memory.bytes, counters::get(stack.peak.bytes)});
  }
}

void History::sample_memory(SampleRecord& sample, Index index, SampleRecord::Memory memory) {
  if (memory.most_bytes == 0) return;
  const auto column = sample.by_calls != 0
                          ? memory_sites_.claim(index, memory.most_bytes, {sample.serial, index, 0})
                          : memory_sites_.find(index);
  if (column) sample.site_memory[*column] = memory;
}

void History::sample_queues(SampleRecord& sample) {
  SampleRecord::Peaks& all = sample.all_queues = commands_.all().take_peaks();
  for (Index index = 1; index < commands_.queue_count(); ++index) {
    const auto [identity, stack, peaks, enqueued, uses, unwaited] =
        commands_.queue(index)->take_reading();
    sample.commands += enqueued;
    sample.uses += uses;
    sample.unwaited += unwaited;
    all.raise_to(peaks);
    constexpr std::uint64_t bytes_per_command = ledger::backlog_bytes / ledger::backlog_depth;
    const auto column = queues_.claim(identity, peaks.depth + peaks.held_bytes / bytes_per_command,
                                      {sample.serial, stack, index});
    if (column) sample.queues[*column] = peaks;
  }
}

}  // namespace clleak::layer
