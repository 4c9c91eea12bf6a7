// crash: the process died of a fault or an abort. clleak has no signal handler, so it knows what
// each thread was doing with OpenCL, but not which thread it was or why. Hence "after", and never
// "because".
#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "common/ledger/failure_words.hpp"
#include "common/platform/signals.hpp"
#include "tools/cli/evidence/deaths.hpp"
#include "tools/cli/evidence/hangs.hpp"
#include "tools/cli/evidence/launches.hpp"
#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/launch_phrases.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::crash {
namespace {

Related path_of_call(const Audit& audit, Role role, std::size_t process, const ThreadCall& call) {
  Related path = path_of(audit, role, process, call.stack, {1, 0});
  path.call = call.function;
  return path;
}

Related path_of_failure(const Audit& audit, Role role, std::size_t process,
                        const ledger::RecentFailure& failure) {
  Related path = path_of(audit, role, process, failure.stack, {1, 0}, failure.name);
  if (path.call.starts_with("clGetExtensionFunctionAddress") && !path.kernels.empty())
    path.function = std::exchange(path.kernels, {}).front();
  if (failure.error != 0 || failure.had_null_handle == 0) path.error = error_name(failure.error);
  return path;
}

// Of the thread that created or enqueued last.
ledger::Index last_stack_of(const Snapshot& snapshot) {
  return std::ranges::max_element(snapshot.threads, {},
                                  [](const ledger::ThreadRecord& thread) {
                                    return std::pair(thread.serial, thread.call.stack != 0);
                                  })
      ->call.stack;
}

Related path_of_death(const Audit& audit, std::size_t process, const Death& death) {
  if (!death.calls.empty()) return path_of_call(audit, Role::path, process, death.calls.front());
  if (death.failure != nullptr) return path_of_failure(audit, Role::path, process, *death.failure);
  return path_of(audit, Role::path, process, last_stack_of(audit.snapshots[process]), {1, 0});
}

void add_handles(const Audit& audit, const ledger::CallState& call, Part& part) {
  const Snapshot& snapshot = audit.snapshots[part.processes.front()];
  if (call.is(ledger::CallState::names_argument)) part.figures[Figure::index] = call.argument;
  for (const std::uint64_t handle : std::span(call.handles).first(call.handle_count())) {
    if (handle == 0 || snapshot.objects.empty()) continue;
    const auto object = std::ranges::find_if(snapshot.objects, [&](const auto& record) {
      return record.handle == handle && record.type != ObjectType::link;
    });
    if (object == snapshot.objects.end()) {
      if (!snapshot.forked && snapshot.unknown_extensions.empty())
        ++part.figures[Figure::unknown_handles];
      continue;
    }
    Related path = path_of(audit, Role::created, part.processes.front(), object->stack,
                           {1, object->bytes}, object->kernel());
    path.object = object->type;
    add_related(part, std::move(path));
    if (object->earlier_release != 0 && !snapshot.has_quarantine)
      part.figures[Figure::address_reused] = 1;
  }
}

void add_calls_under_way(const Audit& audit, const Death& death, Part& part) {
  if (death.calls.empty()) return;
  const std::size_t process = part.processes.front();
  const ThreadCall& call = death.calls.front();
  if (call.thread != nullptr) {
    add_handles(audit, call.thread->call, part);
    if (call.stack == 0)
      add_related(part, path_of(audit, Role::previous, process, call.thread->call.stack, {1, 0}));
  }
  for (const ThreadCall& other : std::span(death.calls).subspan(1))
    part.related.push_back(path_of_call(audit, Role::concurrent, process, other));
}

Part part_with(const Audit& audit, std::size_t process, Reason reason, Related path) {
  Part part;
  part.object = ObjectType::context;
  part.count = 1;
  part.reason = reason;
  part.processes = {process};
  if (!path.call.empty()) part.calls = {path.call};
  part.kernels = path.kernels;
  part.related = {std::move(path)};
  if (const std::optional<int> signal = audit.snapshots[process].process.signal) {
    part.figures[Figure::signal] = static_cast<std::uint64_t>(*signal);
  } else {
    part.severity = Severity::note;
  }
  if (const std::uint32_t code = audit.snapshots[process].exception)
    part.figures[Figure::exception] = code;
  return part;
}

Part part_of_death(const Audit& audit, std::size_t process, const Death& death) {
  const Snapshot& snapshot = audit.snapshots[process];
  Part part = part_with(audit, process, death.reason, path_of_death(audit, process, death));
  add_calls_under_way(audit, death, part);
  add_unwaited_commands(audit, death.calls, part);
  if (death.failure != nullptr) {
    part.related.push_back(path_of_failure(audit, Role::failed, process, *death.failure));
    part.log = snapshot.names.at(death.failure->log);
    if (death.failure->had_null_handle != 0) part.figures[Figure::null_handle] = 1;
  }
  if (snapshot.was_giving_back) part.figures[Figure::giving_back] = 1;
  if (snapshot.was_exiting) part.figures[Figure::exiting] = 1;
  if (std::ranges::any_of(snapshot.threads,
                          [](const auto& thread) { return thread.callbacks != 0; }))
    part.figures[Figure::in_callback] = 1;
  return part;
}

// A loader that finds no platform starts no layer, so only the launcher can tell of that failure.
Part part_of_failed_search(const Audit& audit, std::size_t process) {
  Related search{Role::path, 1, "clGetPlatformIDs", {}};
  search.error = error_name(audit.snapshots[process].launchers_platforms_error);
  Part part = part_with(audit, process, Reason::after_failure, search);
  search.role = Role::failed;
  part.related.push_back(std::move(search));
  return part;
}

// "clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE"
std::string what_failed(const Finding& finding, const Related& failed) {
  if (!failed.function.empty()) return failed.call + " returned NULL for " + failed.function;
  const std::string call =
      failed.call + (failed.kernels.empty() ? "" : " for kernel " + listed(failed.kernels));
  if (!finding.has(Figure::null_handle)) return failure_text(call, 0, failed.error);
  return call + " was given a null handle" +
         (failed.error.empty() ? "" : " and failed with " + failed.error);
}

std::string advice_for_failure(const Finding& finding, const Related& failed) {
  if (finding.has(Figure::null_handle))
    return "Check the result of the call that was to create that handle.";
  const bool is_search = failed.call == "clGetPlatformIDs" || failed.call == "clGetDeviceIDs";
  return "Check the result of " + failed.call + ", and do not use what it failed to give." +
         (finding.log.empty() ? "" : " Mend what the log names.") +
         (is_search ? " clleak doctor PROGRAM shows the drivers and devices that it gets." : "");
}

constexpr const char* advice_for_host_fault =
    "Look for a fault in the host code with a sanitizer: build with -fsanitize=address, or use "
    "valgrind.";

std::uint64_t count_unwaited(const Finding& finding) {
  std::uint64_t count = 0;
  for (const Related* path : finding.leading().with_role(Role::enqueued)) count += path->count;
  return count;
}

Explanation explain_wait(const Finding& finding, const std::string& call) {
  const auto names_host_memory = [](const std::string& name) {
    return contains(name, "Read") || contains(name, "Write") || contains(name, "Memcpy");
  };
  const bool has_transfer =
      names_host_memory(call) ||
      std::ranges::any_of(finding.leading().with_role(Role::enqueued),
                          [&](const Related* path) { return names_host_memory(path->call); });
  if (has_transfer && !has_short_argument(finding))
    return {" in " + call,
            {},
            "Check that the host memory of each transfer is large enough, and is not freed before "
            "the wait."};
  return {" in " + call, {}, finding.launches().empty() ? advice_for_host_fault : ""};
}

Explanation explain_call(const Finding& finding, const std::string& call) {
  Explanation words{
      " in " + call, {}, "Check the call's arguments, and any host memory that they point to."};
  if (finding.has(Figure::index))
    words.summary += fmt::format(", for argument {}", finding.figure(Figure::index));
  if (call == "clBuildProgram" || call == "clCompileProgram" || call == "clLinkProgram")
    words.advice = "The driver's compiler may have crashed: try the source on another driver.";
  words.advice +=
      " A driver also dies of a heap that was damaged earlier, which -fsanitize=address would "
      "show.";
  return words;
}

Explanation explain_elsewhere(const Finding& finding) {
  const std::uint64_t unwaited = count_unwaited(finding);
  Explanation words{unwaited == 0
                        ? " while OpenCL was idle"
                        : " outside any OpenCL call, with " + commands_in_flight(unwaited, 0),
                    {},
                    advice_for_host_fault};
  if (!finding.stack.empty())
    words.details.push_back(
        {Label::caveat, "The line above is only the last known call, which had returned."});
  if (unwaited != 0 && finding.has(Figure::exiting))
    words.advice.insert(
        0, "Call clFinish before the program ends: the driver shuts down under its commands. ");
  return words;
}

// The summary is what follows "the process died".
Explanation explain_reason(const Finding& finding, const Related* failed) {
  if (finding.has(Figure::giving_back)) {
    return {" in a release that --quarantine had put off",
            {{Label::caveat, "The line above is only the program's last known call."}},
            "Run it again without --quarantine, to tell whether the delay is to blame."};
  }
  const std::vector<std::string>& calls = finding.leading().calls;
  const std::string call = calls.empty() ? "an OpenCL call" : calls.front();
  if (finding.reason == Reason::at_exit) {
    return {" in " + call + ", which it called while it was exiting",
            {{Label::cause,
              "The call comes from a static destructor or an exit handler, and the driver may have "
              "shut down by then."}},
            "Release the objects before main returns."};
  }
  if (finding.reason == Reason::in_wait) return explain_wait(finding, call);
  if (finding.reason == Reason::in_call) return explain_call(finding, call);
  if (finding.reason != Reason::after_failure) return explain_elsewhere(finding);
  return {" after " + (failed != nullptr ? what_failed(finding, *failed) : call + " failed"),
          {},
          "If the program does handle that, look for a fault in the host code with "
          "-fsanitize=address."};
}

void explain_failure(const Finding& finding, const Related& failed, Explanation& words) {
  words.advice =
      advice_for_failure(finding, failed) + (words.advice.empty() ? "" : " ") + words.advice;
  if (finding.reason != Reason::after_failure) {
    const std::string place =
        failed.stack.empty() ? "" : " in " + name_and_place(failed.stack[site_index(failed.stack)]);
    words.details.push_back(
        {Label::cause, "Shortly before, " + what_failed(finding, failed) + place + "."});
  } else if (failed.stack.empty() && failed.call == "clGetPlatformIDs") {
    words.details.push_back({Label::caveat,
                             "The loader started no layer, so that is the error which clleak got "
                             "beside this program's libraries."});
  }
}

void add_circumstances(const Finding& finding, std::vector<Detail>& details) {
  if (const std::uint64_t unknown = finding.figure(Figure::unknown_handles)) {
    details.push_back({Label::cause, "The call has " + counted(unknown, "handle") +
                                         " that clleak knows no live object for, so perhaps an "
                                         "uninitialised one."});
  }
  if (finding.has(Figure::address_reused))
    details.push_back({Label::fix, advice_for_reused_address});
  if (finding.has(Figure::exiting) && finding.reason != Reason::at_exit)
    details.push_back({Label::cause, "The process had begun to exit."});
  if (finding.has(Figure::in_callback))
    details.push_back({Label::cause, "One of the program's callbacks was running."});
  if (!finding.has(Figure::signal)) {
    details.push_back({Label::caveat,
                       "Its signal is unknown, so it may merely have been killed. Run it directly "
                       "under clleak to tell."});
  }
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  std::vector<Part> parts;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const bool is_sure = has_crashed(audit, process);
    if (is_sure && audit.snapshots[process].launchers_platforms_error != 0)
      parts.push_back(part_of_failed_search(audit, process));
    const std::optional<Death> death = death_of(audit, process);
    if (death && (is_sure || !has_blocked_thread(audit, process)))
      parts.push_back(part_of_death(audit, process, *death));
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  const std::vector<const Related*> failures = finding.leading().with_role(Role::failed);
  const Related* failed = failures.empty() ? nullptr : failures.front();
  Explanation words = explain_reason(finding, failed);
  const int signal = static_cast<int>(finding.figure(Figure::signal));
  const auto exception =
      exception_with_code(static_cast<std::uint32_t>(finding.figure(Figure::exception)));
  const std::string cause = exception ? exception->name : signal_name(signal);
  words.summary.insert(0, (finding.count == 1 ? "the process" : counted(finding.count, "process")) +
                              (signal != 0 ? " died of " + cause : " ended"));
  if (failed != nullptr) explain_failure(finding, *failed, words);
  add_circumstances(finding, words.details);
  explain_launches(finding, words);
  return words;
}

const Traits traits = {.lead_rank = 0,
                       .needs_rows = [](const Finding&) { return true; },
                       .spares_death_tests = true,
                       .lists_handles_and_commands = true};

}  // namespace clleak::kinds::crash
