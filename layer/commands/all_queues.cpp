#include "layer/commands/all_queues.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"

namespace clleak::layer {
namespace {

bool moved(std::uint64_t before, std::uint64_t now, std::uint64_t step) {
  return std::max(before, now) - std::min(before, now) >= step || (now == 0 && before != 0);
}

}  // namespace

AllQueues::AllQueues(LedgerWriter& writer, MemoryMeter& meter, LiveWarnings& warnings,
                     const Options& options)
    : ledger(writer),
      memory(meter),
      rules{{ledger::Measure::commands, options.max_in_flight},
            {ledger::Measure::bytes, options.max_held_bytes}},
      has_users_limit(options.max_in_flight || options.max_held_bytes),
      backlog_warnings(warnings, rules),
      tracker_(writer.header().all_queues, {}, writer, meter) {
  ledger.header().max_in_flight = options.max_in_flight.value_or(ledger::no_limit);
  ledger.header().max_held_bytes = options.max_held_bytes.value_or(ledger::no_limit);
}

bool AllQueues::differ_enough(const LoadFigures& before, const LoadFigures& now) {
  constexpr std::uint64_t commands = ledger::all_queues_step;
  constexpr std::uint64_t bytes = ledger::all_queues_byte_step;
  return moved(before.depth, now.depth, commands) ||
         moved(before.unwaited, now.unwaited, commands) ||
         moved(before.held_bytes, now.held_bytes, bytes) ||
         moved(before.unwaited_bytes, now.unwaited_bytes, bytes) ||
         // A figure that stays level matters too: that is how a sliding window shows its bound.
         (now.unwaited >= commands && moved(before.enqueued, now.enqueued, commands)) ||
         (now.unwaited_bytes >= bytes && now.rounds != before.rounds);
}

CLLEAK_SIDE_PATH void AllQueues::replace(const LoadFigures& before, const LoadFigures& now,
                                         const EnqueueSites& sites) {
  const std::lock_guard lock(mutex_);
  for (const auto figure : {&LoadFigures::enqueued, &LoadFigures::rounds, &LoadFigures::waits,
                            &LoadFigures::flushes, &LoadFigures::depth, &LoadFigures::unwaited,
                            &LoadFigures::unwaited_bytes, &LoadFigures::own_bytes}) {
    figures_.*figure += now.*figure - before.*figure;
  }
  figures_.held_bytes = held_bytes;
  memory.set_command_bytes(figures_.own_bytes);
  tracker_.update(figures_);

  // A queue that has all the load raises its own warning.
  if (figures_.depth <= now.depth) return;
  const ledger::Load& sum = ledger.header().all_queues;
  if (rules.commands.adds_up_queues())
    backlog_warnings.check(ledger::Measure::commands, sum, "several queues", sites);
  if (rules.bytes.adds_up_queues() && figures_.held_bytes > now.held_bytes)
    backlog_warnings.check(ledger::Measure::bytes, sum, "several queues", sites);
}

// A program may go through queues without end, so only the first few and the worst are kept.
bool AllQueues::keep_as_evidence(const ledger::QueueRecord& queue) {
  constexpr std::size_t enough = 64;
  const ledger::Load& load = queue.load;
  if (load.unwaited.peak() <= rules.commands.threshold() &&
      load.unwaited_bytes.peak() <= rules.bytes.threshold())
    return false;
  Evidence& kept = evidence_[queue.stack];
  const bool worst =
      load.depth.peak() > kept.peaks.depth || load.held_bytes.peak() > kept.peaks.held_bytes;
  kept.peaks = {std::max(kept.peaks.depth, load.depth.peak()),
                std::max(kept.peaks.held_bytes, load.held_bytes.peak())};
  return ++kept.queues <= enough || worst;
}

CLLEAK_SIDE_PATH bool AllQueues::keep_or_sum_up(const ledger::QueueRecord& queue,
                                                ledger::Nanoseconds opened,
                                                const EnqueueSites& sites) {
  const std::lock_guard lock(mutex_);
  if (keep_as_evidence(queue)) return true;
  const ledger::Load& total = ledger.header().all_queues;
  const bool may_be_backlog =
      total.depth.peak() > ledger::backlog_depth || total.held_bytes.peak() > ledger::backlog_bytes;
  if (!may_be_backlog || opened > total.worst.peak || queue.load.enqueued == 0 ||
      queue.load.is_bounded_by_waits()) {
    return false;
  }

  ledger::QueueRecord& released_queues = ledger.header().released_queues;
  if (released_queues.queues++ == 0) released_queues.stack = queue.stack;
  released_queues.load.enqueued += queue.load.enqueued;
  released_queues.load.waits += queue.load.waits;
  released_queues.load.flushes += queue.load.flushes;
  released_queues.load.depth.highest.peak += queue.load.depth.peak();
  released_queues.load.held_bytes.highest.peak += queue.load.held_bytes.peak();
  sites.for_each([&](const EnqueueSites::Record& site) {
    EnqueueSites::Record* sum = released_sites_.find_or_add(site.stack, site.kernel_name);
    if (sum == nullptr) return ledger.count_loss(ledger::Loss::commands);
    sum->enqueued += site.enqueued;
    sum->peak_depth += site.peak_depth;
    sum->peak_held_bytes += site.peak_held_bytes;
    sum->peak_rounds += site.peak_rounds;
  });
  return false;
}

ledger::SampleRecord::Peaks AllQueues::take_peaks() {
  const std::lock_guard lock(mutex_);
  return tracker_.take_peaks();
}

}  // namespace clleak::layer
