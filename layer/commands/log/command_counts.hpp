#pragma once

#include <algorithm>
#include <cstdint>

#include "common/ledger/layout.hpp"
#include "layer/commands/log/thread_leads.hpp"

namespace clleak::layer {

// Where some commands came from, and so which counts they are part of.
struct Origin {
  ledger::EnqueueSiteRecord* site = nullptr;
  ThreadLeads::Lead* lead = nullptr;
  Stake stake = Stake::nothing;
};

// Counts one queue's commands in the ledger, for the queue and for each origin. Every change is
// written at once, so the counts are exact wherever SIGKILL finds them. The caller has the lock.
//
// A command is *open* until anyone learns that it has ended, and *unwaited* until the program does.
class CommandCounts {
 public:
  CommandCounts(ledger::QueueRecord& record, ThreadLeads& leads) : record_(record), leads_(leads) {}

  [[nodiscard]] const Work& open() const { return open_; }
  [[nodiscard]] const Work& unwaited() const { return unwaited_; }

  // Its thread must be the last that ThreadLeads::for_enqueue has been asked about.
  void add_command(const Origin& origin) {
    ++open_.commands;
    ++unwaited_.commands;
    ++origin.lead->unwaited.commands;
    ++origin.site->enqueued;
    ++origin.site->depth;
    ++origin.site->unwaited;
    ++record_.load.enqueued;
    ++record_.load.depth.now;
    ++record_.load.unwaited.now;
    record_.unwaited_work += origin.stake != Stake::nothing ? 1 : 0;
    if (origin.stake == Stake::result) ++record_.unwaited_results;
  }

  void add_open_bytes(const Origin& origin, std::uint64_t bytes, std::uint64_t rounds) {
    ledger::EnqueueSiteRecord& site = *origin.site;
    open_.bytes += bytes;
    site.peak_held_bytes = std::max(site.peak_held_bytes, site.held_bytes += bytes);
    site.peak_rounds = std::max(site.peak_rounds, site.rounds += rounds);
  }

  void add_unwaited_bytes(const Origin& origin, std::uint64_t bytes) {
    unwaited_.bytes += bytes;
    leads_.to_change(*origin.lead).bytes += bytes;
  }

  void remove_open(const Origin& origin, const Work& work, std::uint64_t rounds) {
    ledger::EnqueueSiteRecord& site = *origin.site;
    open_ -= work;
    site.peak_depth = std::max(site.peak_depth, site.depth);
    site.depth -= work.commands;
    site.held_bytes -= work.bytes;
    site.rounds -= rounds;
  }

  void remove_unwaited(const Origin& origin, const Work& work) {
    unwaited_ -= work;
    leads_.to_change(*origin.lead) -= work;
    origin.site->unwaited -= work.commands;
    if (origin.stake != Stake::nothing) record_.unwaited_work -= work.commands;
    if (origin.stake == Stake::result) record_.unwaited_results -= work.commands;
  }

  // For a queue that is given up with commands left. What the ledger says of them stays.
  void forget() { open_ = unwaited_ = {}; }

 private:
  ledger::QueueRecord& record_;
  ThreadLeads& leads_;
  Work open_{};
  Work unwaited_{};
};

}  // namespace clleak::layer
