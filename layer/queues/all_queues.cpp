#include "layer/queues/all_queues.hpp"

#include <algorithm>

#include "layer/inlining.hpp"

namespace clleak::layer {
namespace {

bool moved(std::uint64_t before, std::uint64_t now, std::uint64_t step) {
  return std::max(before, now) - std::min(before, now) >= step || (now == 0 && before != 0);
}

}  // namespace

AllQueues::AllQueues(LedgerWriter& writer, MemoryMeter& meter, Alerts& alerts,
                     const Options& options)
    : ledger(writer),
      memory(meter),
      limits{options.max_in_flight.value_or(ledger::backlog_depth),
             options.max_held_bytes.value_or(ledger::backlog_bytes)},
      has_users_limit(options.max_in_flight || options.max_held_bytes),
      backlog_alerts(alerts, limits),
      tracker_(writer.header().all_queues, {}, writer, meter) {
  ledger.header().max_in_flight = options.max_in_flight.value_or(ledger::no_limit);
  ledger.header().max_held_bytes = options.max_held_bytes.value_or(ledger::no_limit);
}

bool AllQueues::is_news(const Figures& before, const Figures& now) {
  constexpr std::uint64_t commands = ledger::all_queues_step;
  constexpr std::uint64_t bytes = ledger::all_queues_byte_step;
  return moved(before.depth, now.depth, commands) || moved(before.lead, now.lead, commands) ||
         moved(before.held_bytes, now.held_bytes, bytes) ||
         moved(before.lead_bytes, now.lead_bytes, bytes) ||
         // A level figure is news too: that is how a sliding window shows its bound.
         (now.lead >= commands && moved(before.enqueued, now.enqueued, commands)) ||
         (now.lead_bytes >= bytes && now.rounds != before.rounds);
}

CLLEAK_SIDE_PATH void AllQueues::replace(const Figures& before, const Figures& now,
                                         const Sites& sites) {
  const std::lock_guard lock(mutex_);
  for (const auto figure :
       {&Figures::enqueued, &Figures::rounds, &Figures::waits, &Figures::flushes, &Figures::depth,
        &Figures::lead, &Figures::lead_bytes, &Figures::own_bytes}) {
    figures_.*figure += now.*figure - before.*figure;
  }
  figures_.held_bytes = held_bytes;
  memory.set_command_bytes(figures_.own_bytes);
  tracker_.update(figures_);

  // The user's bounds are for each queue. A queue that has all the load speaks for itself.
  const ledger::Header& header = ledger.header();
  if (header.max_in_flight == ledger::no_limit && figures_.depth > now.depth) {
    backlog_alerts.check_depth(header.all_queues, "several queues", sites);
  }
  if (header.max_held_bytes == ledger::no_limit && figures_.held_bytes > now.held_bytes &&
      figures_.depth > now.depth &&
      header.all_queues.held_bytes.current.rising >= ledger::least_rounds) {
    backlog_alerts.check_bytes(header.all_queues, "several queues", sites);
  }
}

// A program may go through queues without end, so only the first few and the worst are kept.
bool AllQueues::keep_as_evidence(const ledger::QueueRecord& queue) {
  constexpr std::size_t enough = 64;
  const ledger::Load& load = queue.load;
  if (load.lead.peak() <= limits.depth && load.lead_bytes.peak() <= limits.held_bytes) return false;
  Evidence& kept = evidence_[queue.stack];
  const bool worst =
      load.depth.peak() > kept.peaks.depth || load.held_bytes.peak() > kept.peaks.held_bytes;
  kept.peaks = {std::max(kept.peaks.depth, load.depth.peak()),
                std::max(kept.peaks.held_bytes, load.held_bytes.peak())};
  return ++kept.queues <= enough || worst;
}

CLLEAK_SIDE_PATH bool AllQueues::depart(const ledger::QueueRecord& queue,
                                        ledger::Nanoseconds opened, const Sites& sites) {
  const std::lock_guard lock(mutex_);
  if (keep_as_evidence(queue)) return true;
  const ledger::Load& total = ledger.header().all_queues;
  if (!Limits{}.passed_by(total) || opened > total.worst.peak || queue.load.enqueued == 0 ||
      queue.load.is_kept_in_check()) {
    return false;
  }

  ledger::QueueRecord& departed = ledger.header().departed;
  if (departed.queues++ == 0) departed.stack = queue.stack;
  departed.load.enqueued += queue.load.enqueued;
  departed.load.waits += queue.load.waits;
  departed.load.flushes += queue.load.flushes;
  departed.load.depth.highest.peak += queue.load.depth.peak();
  departed.load.held_bytes.highest.peak += queue.load.held_bytes.peak();
  sites.for_each([&](const Sites::Record& site) {
    Sites::Record* sum = departed_sites_.find_or_add(site.stack, site.kernel_name);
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
