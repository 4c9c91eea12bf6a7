#include "layer/commands/load/all_queues.hpp"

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
    : AllLogs{writer},
      memory(meter),
      rules{{ledger::Measure::commands, options.max_in_flight},
            {ledger::Measure::bytes, options.max_held_bytes}},
      backlog_warnings(warnings, rules),
      tracker_(writer.header().all_queues, {}, writer, meter) {
  ledger.header().max_in_flight = options.max_in_flight.value_or(ledger::no_limit);
  ledger.header().max_held_bytes = options.max_held_bytes.value_or(ledger::no_limit);
}

bool AllQueues::differ_enough(const QueueFigures& before, const QueueFigures& now) {
  constexpr std::uint64_t commands = ledger::all_queues_step;
  constexpr std::uint64_t bytes = ledger::all_queues_byte_step;
  return moved(before.depth, now.depth, commands) ||
         moved(before.unwaited, now.unwaited, commands) ||
         moved(before.held_bytes, now.held_bytes, bytes) ||
         moved(before.unwaited_bytes, now.unwaited_bytes, bytes) ||
         moved(before.proven.commands, now.proven.commands, commands) ||
         moved(before.provable.commands, now.provable.commands, commands) ||
         // A figure that stays level matters too: that is how a sliding window shows its bound.
         (now.unwaited >= commands && moved(before.enqueued, now.enqueued, commands)) ||
         (now.unwaited_bytes >= bytes && now.rounds != before.rounds);
}

CLLEAK_SIDE_PATH bool AllQueues::replace(const QueueFigures& before, const QueueFigures& now,
                                         const EnqueueSites& sites) {
  const std::lock_guard lock(mutex_);
  for (const auto figure : {&LoadFigures::enqueued, &LoadFigures::rounds, &LoadFigures::waits,
                            &LoadFigures::flushes, &LoadFigures::depth, &LoadFigures::unwaited,
                            &LoadFigures::unwaited_bytes, &LoadFigures::own_bytes}) {
    figures_.*figure += now.*figure - before.*figure;
  }
  (figures_.proven += now.proven) -= before.proven;
  (figures_.provable += now.provable) -= before.provable;
  figures_.held_bytes = held_bytes;
  leads_.for_enqueue(before.thread).unwaited -= before.lead;
  leads_.for_enqueue(now.thread).unwaited += now.lead;
  if (now.thread_has_waited) leads_.count_wait(now.thread);
  figures_.peak_lead = leads_.sum_up().peak;
  memory.set_command_bytes(figures_.own_bytes);
  tracker_.update(figures_);
  Work provable = figures_.provable;
  question_is_due_.store(provable.commands != 0 && is_spread_backlog(provable += figures_.proven),
                         std::memory_order_relaxed);

  // A queue that has all the load raises its own warning.
  const ledger::Load& sum = ledger.header().all_queues;
  if (figures_.depth > now.depth) {
    if (rules.commands.adds_up_queues())
      backlog_warnings.check(ledger::Measure::commands, sum, sum.proven, "several queues", sites);
    if (rules.bytes.adds_up_queues() && figures_.held_bytes > now.held_bytes)
      backlog_warnings.check(ledger::Measure::bytes, sum, sum.proven, "several queues", sites);
  }
  return is_far(leads_.of(now.thread));
}

// Several queues may each be just short of the quiet lead in an ordinary program.
bool AllQueues::is_far(const Work& lead) const {
  constexpr std::uint64_t ordinary_queues = 4;
  const auto is_far_in = [&](const ledger::BacklogRule& rule) {
    return rule.adds_up_queues() && rule.of(lead) >= ordinary_queues * rule.quiet_lead();
  };
  return is_far_in(rules.commands) || is_far_in(rules.bytes);
}

bool AllQueues::is_far_ahead(std::uint64_t thread) {
  const std::lock_guard lock(mutex_);
  return is_far(leads_.of(thread));
}

bool AllQueues::is_spread_backlog(const Work& work) const {
  const ledger::Load& sum = ledger.header().all_queues;
  const auto passes = [&](const ledger::BacklogRule& rule) {
    const ledger::Gauge& gauge = rule.unfinished(sum);
    return rule.adds_up_queues() && rule.has_runaway_thread(sum) &&
           rule.is_passed_by(std::min(rule.of(work), gauge.now), gauge.current.rising);
  };
  return passes(rules.commands) || passes(rules.bytes);
}

void AllQueues::note_answers(Work unfinished) {
  const std::lock_guard lock(mutex_);
  tracker_.note_answer(unfinished += figures_.proven);
  question_is_due_ = false;
  is_asking_ = is_spread_backlog(unfinished);
}

// A program may go through queues without end, so only the first few and the worst are kept.
bool AllQueues::keep_as_evidence(const ledger::QueueRecord& queue) {
  constexpr std::size_t enough = 64;
  const ledger::Load& load = queue.load;
  // With much memory, a few commands can be a small backlog, or the reason that a pool grows.
  constexpr std::uint64_t few = 4;
  const bool may_hold_much =
      load.unwaited.peak() >= few && !load.is_bounded_by_waits() &&
      std::max(load.held_bytes.peak(), counters::get(ledger.header().peak.bytes)) >=
          ledger::small_backlog_bytes;
  if (load.unwaited.peak() <= rules.commands.threshold() &&
      load.unwaited_bytes.peak() <= rules.bytes.threshold() && !may_hold_much)
    return false;
  Evidence& kept = evidence_[queue.stack];
  const bool worst =
      load.depth.peak() > kept.peaks.depth || load.held_bytes.peak() > kept.peaks.held_bytes;
  kept.peaks.raise_to({load.depth.peak(), load.held_bytes.peak(), 0});
  return ++kept.queues <= enough || worst;
}

bool AllQueues::had_share_in_backlog(const ledger::QueueRecord& queue,
                                     ledger::Nanoseconds opened) const {
  const ledger::Load& total = ledger.header().all_queues;
  const bool may_be_backlog =
      total.depth.peak() > ledger::backlog_depth || total.held_bytes.peak() > ledger::backlog_bytes;
  return may_be_backlog && opened <= total.worst.peak && queue.load.enqueued != 0 &&
         !queue.load.is_bounded_by_waits();
}

CLLEAK_SIDE_PATH bool AllQueues::keep_or_sum_up(const ledger::QueueRecord& queue,
                                                ledger::Nanoseconds opened,
                                                const EnqueueSites& sites) {
  const std::lock_guard lock(mutex_);
  if (keep_as_evidence(queue)) return true;
  const bool had_share = had_share_in_backlog(queue, opened);
  const bool leaves_work = queue.unwaited_work != 0;
  if (!had_share && !leaves_work) return false;

  ledger::QueueRecord& total = ledger.header().released_queues;
  if (total.stack == 0) total.stack = queue.stack;
  total.unwaited_queues += leaves_work ? 1 : 0;
  total.unwaited_work += queue.unwaited_work;
  total.unwaited_results += queue.unwaited_results;
  if (had_share) {
    ++total.queues;
    total.load.enqueued += queue.load.enqueued;
    total.load.waits += queue.load.waits;
    total.load.flushes += queue.load.flushes;
    total.load.depth.highest.peak += queue.load.depth.peak();
    total.load.held_bytes.highest.peak += queue.load.held_bytes.peak();
    total.load.peak_proven += queue.load.peak_proven;
  }
  sites.for_each([&](const EnqueueSites::Record& site) {
    EnqueueSites::Record* sum = released_sites_.find_or_add(site.stack, site.kernel_name);
    if (sum == nullptr) return ledger.count_loss(ledger::Loss::commands);
    if (leaves_work) sum->unwaited += site.unwaited;
    if (!had_share) return;
    sum->enqueued += site.enqueued;
    sum->peak_depth += std::max(site.peak_depth, site.depth);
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
