#include "layer/process/process.hpp"

#include <bit>
#include <cstdlib>
#include <forward_list>
#include <memory>
#include <mutex>
#include <set>
#include <this_system/traits.hpp>

#include "common/ledger/folder.hpp"
#include "common/ledger/run_protocol.hpp"
#include "common/options/options_variable.hpp"
#include "common/platform/clock.hpp"
#include "common/platform/fork_gate.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/process_exit.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/sandbox.hpp"
#include "common/platform/side_stack.hpp"
#include "layer/heap/interposer_link.hpp"
#include "layer/heap/opencl_function.hpp"
#include "layer/languages/java_cleaners.hpp"
#include "layer/languages/jvm.hpp"
#include "layer/ledger/thread_records.hpp"
#include "layer/objects/unseen.hpp"
#include "layer/process/exit_caller.hpp"
#include "layer/process/log.hpp"
#include "layer/process/own_report.hpp"
#include "layer/recorder/undestroyed_memory.hpp"
#include "layer/stacks/exit_frames.hpp"
#include "layer/stacks/unwinder.hpp"

namespace clleak::layer {
namespace {

struct Process {
  OptionsVariable settings = parse_options_variable(environment_variable(options_variable));
  LauncherLink launcher;
  std::string functions;

  // Its own and its parents'. With no pointer to one of those, LeakSanitizer would fail the child.
  std::forward_list<Recorder> recorders;

  std::mutex opening;
  Mutex warning_mutex;
  std::atomic<bool> forked_without_ledger = false;
  int owner = 0;  // the process that tried to open a ledger, and so owes a report
  const LedgerWriter* ledger = nullptr;  // that it got
  bool has_leak_sanitizer = find_global_symbol("__lsan_do_leak_check") != nullptr;
  ledger::HeapState heap = ledger::HeapState::not_asked;
  bool is_in_run_folder = false;  // its ledger is where the launcher will look
};

Process* process = nullptr;  // never destroyed

std::string ledger_folder() {
  if (process->launcher.exists()) {
    const std::string& folder = process->launcher.run_folder();
    process->is_in_run_folder = file_exists(folder) || errno != ENOENT;
    if (process->is_in_run_folder) return folder;
    // The launcher has gone, or its folder is out of sight. This process reports for itself, and a
    // launcher that is still there learns that it missed one.
    process->launcher.tell_of_no_ledger(ENOENT);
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
  // A process that outlived its launcher must not overwrite the launcher's files.
  const std::vector<std::string> options =
      process->launcher.exists() ? std::vector<std::string>() : process->settings.arguments;
  try {
    Recorder& recorder =
        process->recorders.emplace_front(ledger_folder(), process->settings.options);
    if (process->is_in_run_folder) process->launcher.tell_of_new_file(recorder.ledger.path());
    ledger::Header& header = recorder.ledger.header();
    header.command = recorder.names.intern(command_line_of("self"));
    header.forked = forked ? 1 : 0;
    header.has_leak_sanitizer = process->has_leak_sanitizer ? 1 : 0;
    header.host = recorder.names.intern(host_name());
    header.rank = recorder.names.intern(mpi_rank());
    header.functions = recorder.names.intern(process->functions);
    header.has_quarantine = has_quarantine() ? 1 : 0;
    header.heap = process->heap;
    if (!this_system::has_last_exit_hook) header.detach = ledger::Detach::awaited;
    header.unknown_extensions.front() = recorder.names.intern(unseen.function.data());
    process->ledger = &recorder.ledger;
    prepare_own_report(options, process->ledger, 0);
    ThreadRecords::open(recorder.ledger);
    detail::recorder = &recorder;
    if (recorder.heap) interposer->listen(recorder.heap.get());
  } catch (const std::system_error& problem) {
    say("cannot write the ledger, so process " + std::to_string(this_process()) +
        " is not audited: " + problem.what());
    if (process->launcher.tell_of_no_ledger(problem.code().value())) return;
    process->ledger = nullptr;
    prepare_own_report(options, nullptr, problem.code().value());
  }
  process->owner = this_process();
}

// ocl-icd cuts the variable at its first colon, in place, so children would lose the other layers.
void restore_layer_list() {
  for (const auto& [name, whole_copy] : layer_variables) {
    const std::string whole = environment_variable(whole_copy);
    if (whole.starts_with(environment_variable(name) + this_system::list_separator))
      set_environment_variable(name, whole);
  }
}

void stop_sampling_heap() {
  if (interposer == nullptr) return;
  interposer->listen(nullptr);
  interposer->watches_frees = false;
  interposer->this_thread().last_call = 0;  // it would mean nothing in a child's ledger
}

// A driver's threads and its link to the device do not survive a fork. Some drivers start as soon
// as the platforms are listed, so any OpenCL call of the parent's counts. The child gets a ledger,
// and a use-after-fork, at its first create or enqueue. It gets neither if it only calls exec, or
// only releases what it inherited.
//
// The parent's recorder is abandoned, not cleared: other threads may have held its locks.
void detach_forked_child() {
  if (detail::recorder.exchange(nullptr) != nullptr) process->forked_without_ledger = true;
  ThreadRecords::abandon();
  stop_sampling_heap();
  OpenClFunction::forget_all_calls();
  std::construct_at(&process->opening);
  std::construct_at(&process->warning_mutex);
  Deadlock::has_happened = false;
  forget_jvm();
}

// What that lock guards may be half changed, and a release that goes uncounted would be a false
// leak. So the audit ends here, and the program's calls pass straight through.
void stop_for_deadlock() {
  if (Recorder* recorder = detail::recorder.exchange(nullptr))
    counters::set(recorder->ledger.header().interrupted, 1U);
}

// A driver's destructor may now join a thread that waits for an interrupted call's lock.
void note_start_of_exit(int status, void* /*unused*/) {
  Deadlock::seconds_of_patience = 2;
  record([&](Recorder& recorder) {
    counters::set(recorder.ledger.header().exit_caller,
                  find_exit_caller(recorder.stacks.modules(), status));
    if (other_threads_may_go()) let_destructors_catch_up(recorder);
  });
}

void note_death_of_jvm(void* tools, void* jni) {
  record([&](Recorder& recorder) {
    std::set<std::uint64_t> referenced;
    recorder.objects.for_each([&](const ObjectRecord& object) {
      if (object.is_referenced()) referenced.insert(object.handle);
    });
    for (const std::uint64_t handle : handles_left_to_cleaners(tools, jni, referenced)) {
      recorder.objects.with_any_record(
          std::bit_cast<const void*>(handle),
          [](auto&, ObjectRecord& object, Index) { object.awaits_cleaner = 1; });
    }
  });
}

bool launcher_will_report() { return process->is_in_run_folder && process->launcher.is_waiting(); }

// Returns whether the launcher will say it, with its source line.
bool leave_to_launcher(Recorder& recorder, const std::string& message, Index stack) {
  const std::lock_guard lock(process->warning_mutex);
  ledger::Header& header = recorder.ledger.header();
  if (header.warning_count == header.warnings.size() || !launcher_will_report()) return false;
  header.warnings[header.warning_count] = {recorder.names.intern(message), stack};
  std::atomic_ref(header.warning_count).fetch_add(1);
  if (process->launcher.tell_of_warnings()) return true;
  header.warnings[header.warning_count - 1] = {};
  return false;
}

// Call it with no current recorder.
void take_last_readings(Recorder& recorder, bool all_destroyed) {
  try {
    recorder.live_memory.settle();
    if (recorder.heap) recorder.heap->take_last_reading();
    recorder.history.sample_by_time();
    if (!all_destroyed) record_last_arguments(recorder);
  } catch (const std::exception&) {
    // A signal handler has interrupted a call that holds a lock. The verdict needs neither.
  }
  recorder.ledger.header().exit_time = wall_clock_nanoseconds();
}

void finish_ledger(int program_status) {
  bool all_destroyed = true;
  if (Recorder* recorder = current_recorder()) all_destroyed = let_destructors_catch_up(*recorder);
  // Recording stops here, so that the report does not depend on how long it takes to make.
  Recorder* recorder = detail::recorder.exchange(nullptr);
  if (recorder == nullptr) return;
  stop_sampling_heap();
  take_last_readings(*recorder, all_destroyed);
  recorder->ledger.header().exit_status = program_status;
  std::atomic_ref(recorder->ledger.header().exited).store(1);
}

// If its ledger has been removed, only the process itself can still tell what that held.
bool can_leave_report_to_launcher() {
  const LedgerWriter* ledger = process->ledger;
  if (ledger == nullptr || !launcher_will_report()) return false;
  const bool was_removed = !file_exists(ledger->path()) && errno == ENOENT;
  return !was_removed || !can_make_own_report();
}

// A signal handler may have called exit(), so this uses malloc only when something has failed.
std::optional<int> try_own_report() noexcept {
  try {
    return make_own_report(process->ledger);
  } catch (const std::exception&) {
    return {};  // there is no memory left for the message
  }
}

void last_exit_hook(int program_status, void* /*unused*/) noexcept {
  if (process->owner != this_process()) return;
  const NoCancellation no_cancellation;
  program_status &= 0xff;
  finish_ledger(program_status);
  if (can_leave_report_to_launcher()) return;

  const std::optional<int> status = try_own_report();
  const bool may_change_status =
      !process->launcher.exists() && process->settings.options.error_exitcode.has_value();
  if (may_change_status && program_status == 0 && status != 0)
    std::_Exit(status.value_or(status_clleak_failed));
}

}  // namespace

CLLEAK_RARE_PATH void detail::say_warnings(Recorder& from) {
  const KeepErrno keep_errno;
  const NoCancellation no_cancellation;
  on_side_stack([&] {
    for (const auto& [message, stack] : from.warnings.take()) {
      if (!process->settings.options.live_warnings) continue;
      if (!leave_to_launcher(from, message, stack)) say(message + report_hint(this_process()));
    }
  });
}

bool has_quarantine() { return process->settings.options.quarantine; }

void start_process(std::string functions) {
  HoldOffFork::install();
  on_side_stack([&] {
    const std::string launchers_filters = environment_variable(filters_variable);
    trust_system_call_filters(
        launchers_filters.empty()
            ? count_parents_system_call_filters()
            : static_cast<int>(std::strtol(launchers_filters.c_str(), nullptr, 10)));
    start_log();
    process = new Process;
    process->functions = std::move(functions);
    if (!process->settings.error.empty()) say(process->settings.error + "; going on without it");
    restore_layer_list();
    find_exit_functions();
    prepare_unwinder();
    find_python(process->settings.options.python_lines == PythonLines::all);
    find_jvm(process->settings.options.java_lines, note_death_of_jvm);
    Deadlock::handler = stop_for_deadlock;
    if (process->settings.options.heap) process->heap = find_interposer();
    open_ledger(false);
  });
  call_around_fork(nullptr, nullptr, detach_forked_child);
  call_at_exit(note_start_of_exit);
}

void note_end_of_loader() {
  if (Recorder* recorder = current_recorder())
    counters::set(recorder->ledger.header().loader_shut_down, std::uint8_t{1});
}

void schedule_last_exit_hook() {
  if (process != nullptr) call_at_exit(last_exit_hook);
}

void note_detach(ledger::Detach how) noexcept {
  if (process == nullptr || process->owner == 0) return;
  // No other thread is left to miss the recorder meanwhile.
  if (Recorder* recorder = detail::recorder.exchange(nullptr)) {
    take_last_readings(*recorder, false);
    detail::recorder = recorder;
  }
  if (process->ledger != nullptr) process->ledger->header().detach = how;
  if (!can_leave_report_to_launcher()) try_own_report();
}

CLLEAK_RARE_PATH void open_ledger_if_forked(const char* call, std::uintptr_t frame) noexcept {
  if (process == nullptr || !process->forked_without_ledger) return;
  const KeepErrno keep_errno;
  bool is_first_call = false;
  on_side_stack([&] {
    const std::lock_guard lock(process->opening);
    if (!process->forked_without_ledger) return;
    open_ledger(true);
    process->forked_without_ledger = false;
    is_first_call = true;
  });
  if (!is_first_call) return;
  record([&](Recorder& recorder) {
    const Index stack = recorder.stacks.capture_known(frame, call, ObjectType::link).stack;
    counters::set(recorder.ledger.header().use_after_fork, stack);
    recorder.warnings.raise({"use-after-fork: " + std::string(call) +
                                 " in a child that was forked after OpenCL had started, which may "
                                 "hang; start workers with spawn or exec",
                             stack});
  });
}

}  // namespace clleak::layer
