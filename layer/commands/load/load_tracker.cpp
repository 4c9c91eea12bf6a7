#include "layer/commands/load/load_tracker.hpp"

#include <algorithm>
#include <utility>

namespace clleak::layer {
namespace {

// Below this share of a threshold, a burst is not worth a fresh reading of the memory.
constexpr double notable_share = 1.0 / 8;

double share(std::uint64_t figure, std::uint64_t limit) {
  return static_cast<double>(figure) / static_cast<double>(limit + 1);
}

}  // namespace

void LoadTracker::update(const LoadFigures& now) {
  const std::uint64_t commands = now.enqueued - last_.enqueued;
  const std::uint64_t rounds = now.rounds - last_.rounds;
  const bool waited = now.waits != last_.waits;
  const bool rose = now.depth > last_.depth || now.held_bytes > last_.held_bytes;
  if (rose && depth_.is_drained())
    start_ = {ledger_.now(), last_.enqueued, last_.enqueued - last_.depth, memory_.recent_total()};
  if (waited) load_.last_wait = ledger_.now();
  // Drivers free a command after its callback, so the wait that follows reads the memory again.
  if (awaits_drain_ && (now.depth == 0 || last_.depth == 0)) {
    load_.worst.memory_after = memory_.read().total;
    awaits_drain_ = !waited && commands == 0;
  }
  // The first sign of the fall is the last chance to see the peak.
  if (awaits_drain_ && !rose && share_at_last_reading_ < worst_share_)
    load_.worst.memory_at_peak = std::max(load_.worst.memory_at_peak, memory_.recent_total());

  load_.enqueued = now.enqueued;
  load_.waits = now.waits;
  load_.flushes = now.flushes;
  load_.proven = now.proven;
  load_.peak_lead = now.peak_lead;
  note_answer(now.proven);
  depth_.update(now.depth, commands);
  unwaited_.update(now.unwaited, commands);
  held_bytes_.update(now.held_bytes, rounds);
  unwaited_bytes_.update(now.unwaited_bytes, rounds);
  if (rose) note_peak(now);
  last_ = now;
}

void LoadTracker::note_peak(const LoadFigures& now) {
  peaks_.raise_to({now.depth, now.held_bytes, 0});
  if (now.depth <= worst_.depth && now.held_bytes <= worst_.held_bytes) return;
  worst_.raise_to({now.depth, now.held_bytes, 0});
  const double present = std::max(share(now.depth, rules_.commands.threshold()),
                                  share(now.held_bytes, rules_.bytes.threshold()));
  if (present <= worst_share_) return;
  worst_share_ = present;
  awaits_drain_ = present > notable_share;
  if (awaits_drain_ && present > share_at_last_reading_ * 1.02) {
    share_at_last_reading_ = present;
    memory_.read();
  }

  const bool same_burst = load_.worst.start == start_.time;
  load_.worst = {.start = start_.time,
                 .peak = ledger_.now(),
                 .last_wait = load_.last_wait,
                 .enqueued = now.enqueued - start_.enqueued,
                 .finished = now.enqueued - now.depth - start_.finished,
                 .flushes = now.flushes,
                 .memory_before = start_.memory,
                 .memory_at_peak =
                     std::max(same_burst ? load_.worst.memory_at_peak : 0, memory_.recent_total()),
                 .memory_after = 0};
}

ledger::SampleRecord::Peaks LoadTracker::take_peaks() {
  const ledger::SampleRecord::Peaks now{load_.depth.now, load_.held_bytes.now,
                                        load_.proven.commands};
  peaks_.raise_to(now);
  return std::exchange(peaks_, now);
}

}  // namespace clleak::layer
