#include "layer/process/process.hpp"

#include <cstdlib>
#include <memory>
#include <mutex>

#include "common/ledger/folder.hpp"
#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/clock.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/processes.hpp"
#include "layer/objects/live_counts.hpp"
#include "layer/process/log.hpp"
#include "layer/process/reporter.hpp"
#include "layer/process/wrapper_link.hpp"
#include "layer/stacks/unwinder.hpp"

namespace clleak::layer {
namespace {

struct Process {
  OptionsVariable settings = parse_options_variable(environment_variable(options_variable));
  WrapperLink wrapper;
  Reporter reporter;

  std::mutex opening;
  std::mutex warning_mutex;
  std::atomic<bool> forked_without_ledger = false;
  int owner = 0;         // the process that tried to open a ledger, and so owes a report
  int ledger_error = 0;  // why it has none
};

Process* process = nullptr;  // never destroyed

std::string ledger_folder() {
  if (process->wrapper.exists()) {
    const std::string& folder = process->wrapper.run_folder();
    if (file_exists(folder) || errno != ENOENT) return folder;
    // The wrapper has gone, or its folder is out of sight. This process reports for itself, and a
    // wrapper that is still there learns that it missed one.
    process->wrapper.tell_of_no_ledger(ENOENT);
  }
  std::string folder = make_user_folder();
  remove_stale_ledgers(folder);
  return folder;
}

std::string mpi_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (std::string rank = environment_variable(name); !rank.empty()) return rank;
  }
  return {};
}

CLLEAK_RARE_PATH void open_ledger(bool forked) {
  const NoCancellation no_cancellation;
  process->owner = this_process();
  try {
    auto recorder = std::make_unique<Recorder>(ledger_folder(), process->settings.options);
    ledger::Header& header = recorder->ledger.header();
    header.command = recorder->names.intern(command_line_of("self"));
    header.forked = forked ? 1 : 0;
    header.host = recorder->names.intern(host_name());
    header.rank = recorder->names.intern(mpi_rank());
    detail::recorder = recorder.release();
  } catch (const std::system_error& problem) {
    process->ledger_error = problem.code().value();
    say("cannot write the ledger, so process " + std::to_string(this_process()) +
        " is not audited: " + problem.what());
    if (process->wrapper.tell_of_no_ledger(process->ledger_error)) process->owner = 0;
  }
}

// ocl-icd cuts the variable at its first colon, in place, so children would lose the other layers.
void restore_layer_list() {
  for (const auto& [name, whole_copy] : layer_variables) {
    const std::string whole = environment_variable(whole_copy);
    if (whole.starts_with(environment_variable(name) + ":")) set_environment_variable(name, whole);
  }
}

// The parent's recorder is abandoned, not cleared: other threads may have held its locks.
void detach_forked_child() {
  if (detail::recorder.exchange(nullptr) != nullptr) process->forked_without_ledger = true;
  std::construct_at(&process->opening);
  std::construct_at(&process->warning_mutex);
}

// What `clleak report` needs to know about this process.
std::vector<std::string> report_arguments(const Recorder* recorder) {
  std::vector<std::string> arguments;
  // A process that outlived its wrapper must not overwrite the wrapper's files.
  if (!process->wrapper.exists()) arguments = process->settings.arguments;
  if (recorder != nullptr) {
    arguments.push_back(recorder->ledger.path());
  } else {
    arguments.push_back("--no-ledger=" + std::to_string(process->ledger_error));
    arguments.push_back(std::to_string(this_process()));
  }
  return arguments;
}

// Some drivers destroy objects on a thread of their own, just after the last wait has returned.
void let_destructors_catch_up(Recorder& recorder) {
  const NoCancellation no_cancellation;
  int milliseconds_left = 250;
  for (Index index = 1; index < recorder.ledger.size<ledger::StackRecord>(); ++index) {
    auto& stack = recorder.ledger.at<ledger::StackRecord>(index);
    while (live_counts::undestroyed(stack).count > 0 && milliseconds_left-- > 0)
      sleep_milliseconds(1);
  }
}

// Returns whether the wrapper will say it, with its source line.
bool leave_to_wrapper(Recorder& recorder, const std::string& message, Index stack) {
  const std::lock_guard lock(process->warning_mutex);
  ledger::Header& header = recorder.ledger.header();
  if (header.warning_count == header.warnings.size() || !process->wrapper.will_report())
    return false;
  header.warnings[header.warning_count] = {recorder.names.intern(message), stack};
  std::atomic_ref(header.warning_count).fetch_add(1);
  if (process->wrapper.tell_of_warnings()) return true;
  header.warnings[header.warning_count - 1] = {};
  return false;
}

void last_exit_hook(int program_status, void* /*unused*/) noexcept {
  if (process->owner != this_process()) return;
  program_status &= 0xff;
  record([](Recorder& recorder) {
    let_destructors_catch_up(recorder);
    recorder.history.sample_by_time();
  });
  // Recording stops here, so that the report does not depend on how long it takes to make.
  Recorder* recorder = detail::recorder.exchange(nullptr);
  if (recorder != nullptr) {
    recorder->ledger.header().exit_status = program_status;
    std::atomic_ref(recorder->ledger.header().exited).store(1);
    if (process->wrapper.will_report()) return;
  }

  flush_stdio_for_exit();  // so that the report follows the program's own output
  std::optional<int> status;
  try {
    status = process->reporter.run(report_arguments(recorder));
    if (!status && recorder != nullptr) {
      say("cannot run " + process->reporter.executable() + "; for the report, run: clleak report " +
          recorder->ledger.path());
    }
  } catch (const std::bad_alloc&) {
    write_all(standard_error, "clleak: no memory left for the report\n");
  }

  const bool may_change_status =
      !process->wrapper.exists() && process->settings.options.error_exitcode.has_value();
  if (may_change_status && program_status == 0 && status != 0) {
    std::_Exit(status.value_or(status_clleak_failed));
  }
}

}  // namespace

CLLEAK_RARE_PATH void detail::say_warnings(Recorder& from) {
  const NoCancellation no_cancellation;
  for (const auto& [message, stack] : from.warnings.take()) {
    if (!process->settings.options.live_warnings) continue;

    if (!leave_to_wrapper(from, message, stack)) say(message + report_hint(this_process()));
  }
}

void start_process() {
  process = new Process;
  if (!process->settings.error.empty()) say(process->settings.error + "; going on without it");
  restore_layer_list();
  prepare_unwinder();
  find_python(process->settings.options.python_lines == PythonLines::all);
  open_ledger(false);
  call_in_forked_children(detach_forked_child);
}

void schedule_last_exit_hook() {
  if (process != nullptr) call_at_exit(last_exit_hook);
}

CLLEAK_RARE_PATH void open_ledger_if_forked() noexcept {
  if (process == nullptr || !process->forked_without_ledger) return;
  const KeepErrno keep_errno;
  const std::lock_guard lock(process->opening);
  if (!process->forked_without_ledger) return;
  open_ledger(true);
  process->forked_without_ledger = false;
}

}  // namespace clleak::layer
