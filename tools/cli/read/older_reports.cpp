#include "tools/cli/read/older_reports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

namespace clleak {
namespace {

// A finding used to have one severity, which was that of its worst part.
Severity own_severity(const Part& part) {
  if (part.kind == Kind::freed_in_use && !part.has(Figure::waits_for_user_event))
    return Severity::warning;
  const bool may_be_set = !part.has(Figure::event_released) && !part.has(Figure::exited);
  const bool is_note =
      (part.kind == Kind::stalled && may_be_set) || (part.kind == Kind::blocked && !part.reason);
  return is_note ? Severity::note : part.severity;
}

// The layer used to ask about every command, so all were proven.
void prove_backlog(Evidence& backlog) {
  if (backlog.kind != Kind::backlog) return;
  backlog.figures.insert({{Figure::proven, backlog.count},
                          {Figure::proven_bytes, backlog.bytes},
                          {Figure::proven_depth, backlog.figure(Figure::depth)}});
}

// Calls either create or enqueue. At worst, all that the run ever created came first.
void estimate_commands(Creations& made) {
  const std::uint64_t others =
      made.calls_in_run - std::min(made.calls_in_run, made.commands_in_run);
  made.commands = {made.calls.first - std::min(made.calls.first, others),
                   made.calls.last - std::min(made.calls.last, others)};
}

void update_part(Part& part, const Report& report) {
  part.severity = std::max(part.severity, own_severity(part));
  prove_backlog(part);
  std::ranges::for_each(part.creations, estimate_commands);
  if (part.kind == Kind::leak && part.severity == Severity::note)
    part.figures[Figure::spread_is_unknown] = 1;
  // Events got the bytes of their transfers in the release that first gave the peak.
  if (part.kind == Kind::growth && part.object == ObjectType::event &&
      !report.processes.front().peak)
    part.figures[Figure::bytes_are_unknown] = 1;
}

// What a rule took from a finding used to leave only its count, which a leak needs for its growth.
void recover_suppressed_paths(Report& report) {
  if (!report.suppressed_findings.empty()) return;
  for (const Finding& finding : report.findings) {
    if (finding.suppressed == 0) continue;
    Finding& rest = report.suppressed_findings.emplace_back();
    rest.kind = finding.kind;
    rest.severity = finding.severity;
    rest.object = finding.object;
    rest.count = finding.suppressed;
    rest.processes = finding.processes;
    rest.stack = shortened(finding.stack, 1);
    rest.related = {{Role::path, rest.count, "", rest.stack}};
    rest.parts = {Part{rest}};
  }
}

// Containers repeat pids and host names, so a process is taken for another's copy only if its
// record and its findings are equal too. One that was running may have gone on between two reports.
std::string derived_id(const Process& process, const std::multiset<std::string>& findings) {
  std::string record = fmt::format("{} {} {} {}", process.host, process.rank,
                                   fmt::join(process.command, " "), fmt::join(findings, " "));
  if (process.ended != Ending::running) {
    record += fmt::format(" {} {} {} {}", process.objects, process.commands, process.live_objects,
                          fmt::join(process.history.value_or(History()).microseconds, " "));
  }
  const auto* bytes = reinterpret_cast<const Bytef*>(record.data());
  return fmt::format("{:08x}{:08x}", process.pid, crc32_z(0, bytes, record.size()));
}

// Only the first failure for lack of memory used to have what was live, and so it led.
void let_first_failures_lead(Report& report) {
  for (const auto& [disposition, findings] : report.lists()) {
    for (Finding& finding : *findings) {
      for (Part& part : finding.parts) {
        if (part.has(Figure::first) && !part.has(Figure::survived))
          part.figures[Figure::leads] = finding.figures[Figure::leads] = 1;
      }
    }
  }
}

}  // namespace

void bring_up_to_date(Report& report) {
  let_first_failures_lead(report);
  for (Process& process : report.processes) {
    if (process.state)
      process.state->proven_depth = std::min(process.state->proven_depth, process.state->depth);
    if (process.history && process.history->proven_depth.empty())
      process.history->proven_depth = process.history->depth;
  }
  if (report.baseline) std::ranges::for_each(report.baseline->fixed, prove_backlog);
  if (std::ranges::none_of(report.processes, &std::string::empty, &Process::id)) return;

  recover_suppressed_paths(report);
  std::vector<std::multiset<std::string>> by_process(report.processes.size());
  for (const auto& [disposition, findings] : report.lists()) {
    for (Finding& finding : *findings) {
      prove_backlog(finding);
      for (Part& part : finding.parts) {
        update_part(part, report);
        // One part used to sum up a path for all the processes that had it.
        const std::size_t sharers = part.processes.size();
        for (const std::size_t process : part.processes) {
          by_process[process].insert(fmt::format("{} {} {} {} {}", part.kind.name(),
                                                 part.object.name(), path_key(part.stack()),
                                                 part.count / sharers, part.bytes / sharers));
        }
      }
    }
  }
  for (std::size_t index = 0; index < report.processes.size(); ++index) {
    Process& process = report.processes[index];
    if (process.id.empty()) process.id = derived_id(process, by_process[index]);
  }
}

}  // namespace clleak
