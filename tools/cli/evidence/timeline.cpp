#include "tools/cli/evidence/timeline.hpp"

#include <algorithm>

namespace clleak {
namespace {

const Moment before_any_memory;

// From `time` on, the history shows `moment`, and there were no more bytes than `ceiling`.
struct Step {
  ledger::Nanoseconds time;
  const Moment* moment;
  std::uint64_t ceiling;
};

// Where the layer has dropped moments, they began in the same stretch as the next one that it kept,
// and were no higher than that stretch's high. The high is shown for just as long as it lasted. The
// level before it fills the gap before, and the level after it the gap after.
std::vector<Step> steps_of(const Snapshot& snapshot) {
  std::vector<Step> steps;
  const Moment* earlier = nullptr;
  for (const Moment& moment : snapshot.moments) {
    const ledger::MemoryLevel& level = moment.level;
    if (earlier != nullptr && earlier->level.until < level.from) {
      const bool follows_high = snapshot.open_stretch.stretch_at(earlier->level.from) ==
                                snapshot.open_stretch.stretch_at(level.from);
      steps.push_back({earlier->level.until, follows_high ? &moment : earlier,
                       std::max(earlier->level.bytes, level.bytes)});
    }
    steps.push_back({level.from, &moment, level.bytes});
    earlier = &moment;
  }
  return steps;
}

// A process that is killed, or still runs, has had its last level ever since its last call.
ledger::Nanoseconds end_of(const Snapshot& snapshot) {
  const bool is_known = snapshot.process.ended != Ending::exit && !snapshot.end_is_unknown &&
                        snapshot.start_time > 0 && snapshot.alive_until > snapshot.start_time;
  return is_known ? static_cast<ledger::Nanoseconds>(snapshot.alive_until - snapshot.start_time)
                  : 0;
}

}  // namespace

Timeline timeline_of(const Snapshot& snapshot) {
  const std::vector<Step> steps = steps_of(snapshot);
  Timeline timeline;
  if (steps.size() > snapshot.moments.size())
    timeline.resolution = std::uint64_t{1} << snapshot.open_stretch.length_bits;

  TimelineRow row{.sample = &snapshot.samples.front(), .moment = &before_any_memory};
  const auto add_row = [&](ledger::Nanoseconds time, bool is_sampled, std::uint64_t ceiling) {
    row.time = std::max(row.time, time);
    row.is_sampled = is_sampled;
    row.highest_bytes = std::max(row.highest_bytes, row.moment->level.bytes);
    timeline.rows.push_back(row);
    row.highest_bytes = ceiling;
  };
  auto step = steps.begin();
  std::uint64_t ceiling = 0;
  const auto add_steps_until = [&](ledger::Nanoseconds time) {
    for (; step != steps.end() && step->time <= time; ++step) {
      row.moment = step->moment;
      add_row(step->time, false, ceiling = step->ceiling);
    }
  };
  for (const ledger::SampleRecord& sample : snapshot.samples) {
    row.covering = &sample;
    add_steps_until(sample.time);
    row.sample = &sample;
    add_row(sample.time, true, ceiling);
  }
  add_steps_until(UINT64_MAX);
  if (const ledger::Nanoseconds end = end_of(snapshot); end > row.time)
    add_row(end, false, ceiling);
  return timeline;
}

}  // namespace clleak
