// blocked: a thread sits in a call that waits for commands, or keeps polling one that has failed.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "common/ledger/failure_words.hpp"
#include "tools/cli/evidence/hangs.hpp"
#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::blocked {
namespace {

using Call = ledger::BlockingCallRecord;

// Several may stand side by side at one step of the chain.
void add_step(const Audit& audit, std::uint32_t step, Role role, Call::Command command, Part& part,
              std::uint64_t count = 1) {
  Related path =
      path_of(audit, role, part.processes.front(), command.stack, {count, 0}, command.kernel_name);
  path.step = step;
  add_related(part, std::move(path));
}

void add_chain_to_cause(const Audit& audit, const Call& call, Part& part) {
  std::uint32_t step = 1;
  for (auto link = call.chain.rbegin(); link != call.chain.rend(); ++link) {
    // A blocking enqueue's own wait list is no step of its own.
    if (link->stack != 0 && link->stack != call.stack)
      add_step(audit, step++, Role::enqueued, *link, part);
  }
  const Role role = call.reason == Reason::user_event ? Role::created : Role::enqueued;
  add_step(audit, step, role, call.cause, part);
}

void add_awaited_commands(const Audit& audit, const Call& call, Part& part) {
  add_step(audit, 1, Role::enqueued, call.awaited, part);
  const std::vector<QueueSnapshot>& queues = audit.snapshots[part.processes.front()].queues;
  const auto queue = std::ranges::find(queues, call.queue, &QueueSnapshot::index);
  if (call.queue == 0 || queue == queues.end()) return;
  for (const ledger::EnqueueSiteRecord& site : queue->sites) {
    if (site.depth != 0)
      add_step(audit, 1, Role::enqueued, {site.stack, site.kernel_name}, part, site.depth);
  }
}

Part part_of_thread(const Audit& audit, std::size_t process, ledger::Index stack, ObjectType type,
                    std::int64_t since) {
  const Snapshot& snapshot = audit.snapshots[process];
  Part part = part_of(audit, process, stack, type, {1, 0});
  part.figures[Figure::waited_nanoseconds] = nanoseconds_since(snapshot, since);
  if (snapshot.process.ended != Ending::running) part.figures[Figure::ended] = 1;
  if (snapshot.end_is_unknown) part.figures[Figure::end_is_unknown] = 1;
  return part;
}

Part part_of_polls(const Audit& audit, std::size_t process, const ledger::FailedPolls& polls) {
  Part part = part_of_thread(audit, process, polls.stack, ObjectType::event, polls.first_time);
  part.reason = Reason::failed_command;
  part.figures[Figure::calls] = polls.times;
  const bool is_command =
      audit.snapshots[process].stacks[polls.command.stack].call.starts_with("clEnqueue");
  add_step(audit, 1, is_command ? Role::enqueued : Role::created, polls.command, part);
  if (polls.status != 0 && part.related.size() > 1)
    part.related.back().error = error_name(polls.status);
  return part;
}

// A callback that does not return is the likely cause of every wait that has no other.
void add_callback(const Audit& audit, const Call& call, Part& part) {
  const std::size_t process = part.processes.front();
  add_related(part, path_of(audit, Role::callback, process, call.callbacks_event.stack, {1, 0},
                            call.callbacks_event.kernel_name));
  for (const Call& other : audit.snapshots[process].blocking_calls) {
    if (cause_of_hang(audit.snapshots[process], other) == Reason::none)
      add_related(part, path_of(audit, Role::waited, process, other.stack, {1, 0}));
  }
}

Part part_of_call(const Audit& audit, std::size_t process, const Call& call) {
  const Snapshot& snapshot = audit.snapshots[process];
  Part part = part_of_thread(audit, process, call.stack, call.type, call.since);
  const auto flag = [&](Figure figure, bool holds) {
    if (holds) part.figures[figure] = 1;
  };
  if (const Reason cause = cause_of_hang(snapshot, call); cause != Reason::none)
    part.reason = cause;
  if (!part.reason) part.severity = Severity::note;
  if (part.reason == Reason::in_callback) add_callback(audit, call, part);
  if (call.reason == Reason::none && call.cause.stack == 0) {
    add_awaited_commands(audit, call, part);
    return part;
  }
  add_chain_to_cause(audit, call, part);
  flag(Figure::chain_is_cut, call.chain_is_cut != 0);
  flag(Figure::event_released,
       call.reason == Reason::user_event &&
           std::ranges::any_of(snapshot.user_event_waits, [&](const auto& wait) {
             return wait.event == call.event && wait.released != 0;
           }));
  return part;
}

// "a thread has waited 3.2 s in clFinish"
std::string who_waits(const Finding& finding) {
  const bool is_one = finding.count == 1;
  const char* verb = is_one ? "has" : "have";
  const bool is_bound = !is_one || finding.has(Figure::end_is_unknown);
  return fmt::format("{} {} waited {}{} in {}",
                     is_one ? "a thread" : counted(finding.count, "thread"),
                     finding.has(Figure::ended) ? "had" : verb, is_bound ? "up to " : "",
                     duration(finding.figure(Figure::waited_nanoseconds)), listed(finding.calls));
}

Explanation explain_polls(const Finding& finding) {
  const auto steps = finding.chain();
  const std::string status = steps.empty() ? "" : steps.front().front()->error;
  return {", polling a command that has failed" + (status.empty() ? "" : " with " + status),
          {{Label::cause, "It has asked " + counted(finding.figure(Figure::calls), "time") +
                              ", but a failed command never becomes CL_COMPLETE."}},
          "End the loop on any status of CL_COMPLETE or less, and handle a negative one as an "
          "error. Then find out why the command failed."};
}

Explanation explain_cause(const Finding& finding) {
  if (finding.reason == Reason::failed_command) return explain_polls(finding);
  if (finding.reason == Reason::in_callback) {
    return {", inside a callback",
            {{Label::cause,
              "The driver may finish no command until the callback returns, and OpenCL leaves a "
              "wait there undefined."}},
            "Let the callback only tell another thread, or set a user event, and wait there."};
  }
  if (finding.reason == Reason::user_event && finding.has(Figure::event_released))
    return {", for a user event that was released and never set", {}, advice_for_unset_event};
  if (finding.reason == Reason::user_event) {
    return {", for a user event that nothing has set",
            {},
            "Call clSetUserEventStatus before this wait, or from another thread, on every path. "
            "If a callback is to do that, check that it is registered, and that its own command "
            "does not wait for the event."};
  }
  if (finding.reason == Reason::unflushed) {
    return {", for a command on another queue that nothing has flushed",
            {},
            "Call clFlush on that queue before this wait."};
  }
  if (finding.reason == Reason::fork)
    return {", in a child that was forked after OpenCL had started", {}, advice_for_fork};
  return {
      "",
      {{Label::cause, "clleak sees nothing that holds the commands up. They may only be slow."}},
      "If the device is busy, look for an endless loop in a kernel. "
      "If it is idle, suspect the driver, or a callback that does not return."};
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  std::vector<Part> parts;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    std::vector<Part> own;
    for (const Call& call : audit.snapshots[process].blocking_calls) {
      if (is_hang(audit, process, call)) own.push_back(part_of_call(audit, process, call));
    }
    if (std::ranges::any_of(own,
                            [](const Part& part) { return part.reason == Reason::in_callback; }))
      std::erase_if(own, [](const Part& part) { return !part.reason; });
    std::ranges::move(own, std::back_inserter(parts));
    for (const ledger::ThreadRecord& thread : audit.snapshots[process].threads) {
      if (polls_for_ever(audit.snapshots[process], thread))
        parts.push_back(part_of_polls(audit, process, thread.polls));
    }
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  Explanation words = explain_cause(finding);
  words.summary.insert(0, who_waits(finding));
  if (std::ranges::any_of(finding.calls,
                          [](const std::string& call) { return call.starts_with("clRelease"); }))
    words.details.push_back(
        {Label::cause,
         "On this driver, an object's last release waits for the commands that use it."});
  if (finding.has(Figure::chain_is_cut))
    words.details.push_back(
        {Label::caveat, "The chain of waits is longer. Only its last steps are shown."});
  if (finding.has(Figure::end_is_unknown)) {
    words.details.push_back(
        {Label::caveat,
         "The time is counted until this report. The process may have died much sooner."});
  }
  return words;
}

const Traits traits = {.lead_rank = 1, .needs_rows = [](const Finding&) { return true; }};

}  // namespace clleak::kinds::blocked
