#include "tools/cli/findings/gaps.hpp"

#include <fmt/format.h>

#include "common/platform/files.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak {
namespace {

std::string why_no_room(const Snapshot& snapshot) {
  return snapshot.growth_error == 0
             ? "a table of the ledger reached its cap"
             : "the ledger could not grow: " + error_text(snapshot.growth_error);
}

std::string describe_loss(ledger::Loss loss, std::uint64_t count, const std::string& no_room) {
  switch (loss) {
    case ledger::Loss::objects:
      return fmt::format("{} went unrecorded: {}", counted(count, "object"), no_room);
    case ledger::Loss::commands:
      return fmt::format("{} could not be followed: the driver refused a callback, or {}",
                         counted(count, "command"), no_room);
    case ledger::Loss::stacks:
      return fmt::format("{} lost frames: {}", counted(count, "stack"), no_room);
    case ledger::Loss::names:
      return fmt::format("{} went unrecorded: {}", counted(count, "name"), no_room);
    case ledger::Loss::calls:
      return fmt::format("{} went unrecorded: out of memory", counted(count, "call"));
    case ledger::Loss::samples:
      return fmt::format("the history lacks {}: {}", counted(count, "sample"), no_room);
    case ledger::Loss::faults:
      return fmt::format("{} went unrecorded: {}", counted(count, "bad call"), no_room);
    case ledger::Loss::heap: return "some lines that allocate went unrecorded: " + no_room;
  }
  return {};
}

std::string describe_skips(ledger::Check check, std::uint64_t count) {
  switch (check) {
    case ledger::Check::changed_source:
      return counted(count, "non-blocking write") + " went unchecked for a changed source";
    case ledger::Check::repeated_read:
      return counted(count, "non-blocking read") + " went unchecked for a repeat";
    case ledger::Check::freed_in_use:
      return counted(count, "free") + " went unchecked for commands that still use the memory";
    case ledger::Check::freed_early:
      return counted(count, "piece") + " of host memory went unchecked for an early free";
  }
  return {};
}

// Null if it was sampled, or was not meant to be.
const char* why_heap_was_not_sampled(ledger::HeapState state) {
  switch (state) {
    case ledger::HeapState::not_preloaded:
      return "libclleak_heap.so was not in its LD_PRELOAD, where clleak --heap puts it";
    case ledger::HeapState::bypassed: return "it has a malloc of its own";
    case ledger::HeapState::sanitized: return "it runs under a sanitizer";
    default: return nullptr;
  }
}

}  // namespace

void add_gaps(const Snapshot& snapshot, bool dies_on_purpose, Gaps& run) {
  const Process& process = snapshot.process;
  if (!snapshot.missing_ledger.empty()) return run.add_loss(snapshot.missing_ledger);
  if (snapshot.interrupted) {
    return run.add_loss(fmt::format(
        "process {} was not audited to its end: an OpenCL call stopped halfway, as when a signal "
        "handler calls exit(), and clleak stopped recording so as not to hang the program",
        process.pid));
  }
  for (std::size_t loss = 0; loss < snapshot.lost.size(); ++loss) {
    if (snapshot.lost[loss] == 0) continue;
    run.add_loss(fmt::format("in process {}, {}", process.pid,
                             describe_loss(static_cast<ledger::Loss>(loss), snapshot.lost[loss],
                                           why_no_room(snapshot))));
  }
  for (std::size_t check = 0; check < snapshot.skipped.size(); ++check) {
    if (snapshot.skipped[check] == 0) continue;
    run.gaps.push_back(fmt::format(
        "in process {}, {}: the program was further ahead of its waits than clleak can follow",
        process.pid, describe_skips(static_cast<ledger::Check>(check), snapshot.skipped[check])));
  }
  if (const char* why = why_heap_was_not_sampled(snapshot.heap.state))
    run.gaps.push_back(fmt::format("--heap could not sample process {}: {}", process.pid, why));
  if (!snapshot.unknown_extensions.empty()) {
    run.gaps.push_back(
        fmt::format("process {} called {}, which clleak does not know, so it saw no object or "
                    "command from there",
                    process.pid, listed(snapshot.unknown_extensions)));
  }
  if (snapshot.was_ended_by_leak_sanitizer()) {
    run.gaps.push_back(
        fmt::format("LeakSanitizer ended process {} before its audit was done; "
                    "LSAN_OPTIONS=exitcode=0 lets both finish",
                    process.pid));
    return;
  }
  // A worker that only listed the platforms and then called _exit has left nothing unchecked.
  const bool harmless = process.ended == Ending::no_exit_hook && process.objects == 0;
  if (process.ended != Ending::exit && !harmless && !dies_on_purpose) {
    run.gaps.push_back(fmt::format("process {} {}, so it was not audited to its end", process.pid,
                                   how_it_ended(process)));
  }
}

}  // namespace clleak
