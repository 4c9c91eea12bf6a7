// clleak report. With no wrapper, the layer runs it on its own ledger.
#include <algorithm>
#include <charconv>
#include <filesystem>
#include <stdexcept>

#include "clleak/shared/text.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/findings/analysis.hpp"
#include "tools/cli/read/ledger_files.hpp"
#include "tools/cli/read/ledger_reader.hpp"
#include "tools/cli/report/json_report.hpp"
#include "tools/cli/report/outputs.hpp"

namespace clleak {
namespace {

std::optional<int> as_pid(const std::string& operand) {
  int pid = 0;
  const char* end = operand.data() + operand.size();
  const auto parsed = std::from_chars(operand.data(), end, pid);
  if (parsed.ec != std::errc() || parsed.ptr != end) return {};
  return pid;
}

Report read_saved_report(const std::string& path) {
  if (::access(path.c_str(), R_OK) != 0) throw_system_error("cannot read " + path);
  if (std::filesystem::is_directory(path)) throw_system_error("cannot read " + path, EISDIR);
  try {
    return from_json_text(read_file(path));
  } catch (const std::runtime_error& problem) {
    throw std::runtime_error(path + " is not a report that clleak can read: " + problem.what());
  }
}

std::vector<std::string> ledgers_named_by(const std::vector<std::string>& operands) {
  std::vector<std::string> ledgers;
  for (const std::string& operand : operands) {
    const std::optional<int> pid = as_pid(operand);
    if (!pid && !looks_like_ledger(operand)) {
      throw std::runtime_error("a saved report is shown on its own, and " + operand +
                               " is no ledger or pid");
    }
    const std::vector<std::string> found = pid ? ledgers_of_process(*pid) : std::vector{operand};
    if (found.empty()) {
      throw std::runtime_error(
          "no ledger for process " + operand +
          ": it has not loaded the layer, has been reported, or died with another TMPDIR");
    }
    for (const std::string& path : found) {
      if (std::ranges::count(ledgers, path) == 0) ledgers.push_back(path);
    }
  }
  return ledgers;
}

int report_ledgers(const std::vector<std::string>& ledgers, const Options& options) {
  std::vector<Snapshot> snapshots;
  snapshots.reserve(ledgers.size());
  for (const std::string& path : ledgers) snapshots.push_back(read_ledger(path));
  Outputs outputs(options, snapshots.front().process.pid);
  const int status = outputs.deliver(analyse(snapshots, options));
  for (std::size_t i = 0; i < ledgers.size(); ++i) {
    if (snapshots[i].process.ended != Ending::running) discard_ledger(ledgers[i]);
  }
  return status;
}

// The process is in its last exit hook, waiting for this command.
int report_without_ledger(int pid, int error, const Options& options) {
  Snapshot snapshot = snapshot_without_ledger(pid, error);
  snapshot.process.command = split(read_file("/proc/" + std::to_string(pid) + "/cmdline"), '\0');
  snapshot.process.ended = Ending::exit;
  return Outputs(options, pid).deliver(analyse({&snapshot, 1}, options));
}

}  // namespace

int report_command(const CommandLine& line) {
  const std::string& first = line.operands.front();
  const std::optional<int> pid = as_pid(first);
  if (line.no_ledger && pid) return report_without_ledger(*pid, *line.no_ledger, line.options);
  if (pid || line.operands.size() > 1 || looks_like_ledger(first)) {
    return report_ledgers(ledgers_named_by(line.operands), line.options);
  }
  const Report report = read_saved_report(first);
  return Outputs(line.options, report.processes.empty() ? 0 : report.processes.front().pid)
      .deliver(report);
}

}  // namespace clleak
