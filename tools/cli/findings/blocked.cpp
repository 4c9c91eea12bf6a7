// blocked: a thread sits in a call that waits for commands.
#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::blocked {
namespace {

using Call = ledger::BlockingCallRecord;

std::uint64_t nanoseconds_in(const Snapshot& snapshot, const Call& call) {
  if (snapshot.alive_until <= call.since) return 0;
  return static_cast<std::uint64_t>(snapshot.alive_until) - static_cast<std::uint64_t>(call.since);
}

Reason cause_of(const Snapshot& snapshot, const Call& call) {
  return call.reason == Reason::none && snapshot.forked ? Reason::fork : call.reason;
}

bool is_finding(const Snapshot& snapshot, const Call& call) {
  // A wait with no cause is worth a note only once it is longer than most kernels run.
  constexpr std::uint64_t long_wait = 10'000'000'000;
  // On most drivers a release returns at once, and was merely caught on its way.
  constexpr std::uint64_t long_release = 50'000'000;
  const std::uint64_t waited = nanoseconds_in(snapshot, call);
  if (call.is_release != 0 && waited < long_release) return false;
  const bool died_behind_other_queue =
      call.cause.stack != 0 && snapshot.process.ended != Ending::running;
  return cause_of(snapshot, call) != Reason::none || died_behind_other_queue || waited >= long_wait;
}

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

Part part_of_call(const Audit& audit, std::size_t process, const Call& call) {
  const Snapshot& snapshot = audit.snapshots[process];
  Part part = part_of(audit, process, call.stack, call.type, {1, 0});
  part.figures[Figure::waited_nanoseconds] = nanoseconds_in(snapshot, call);
  const auto flag = [&](Figure figure, bool holds) {
    if (holds) part.figures[figure] = 1;
  };
  flag(Figure::ended, snapshot.process.ended != Ending::running);
  flag(Figure::end_is_unknown, snapshot.end_is_unknown);
  if (const Reason cause = cause_of(snapshot, call); cause != Reason::none) part.reason = cause;
  if (!part.reason) part.severity = Severity::note;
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

Explanation explain_cause(const Finding& finding) {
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
  return parts_from(audit, &Snapshot::blocking_calls, [&](std::size_t process, const Call& call) {
    return is_finding(audit.snapshots[process], call)
               ? std::optional(part_of_call(audit, process, call))
               : std::nullopt;
  });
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

const Traits traits = {.lead_rank = 0, .needs_rows = [](const Finding&) { return true; }};

}  // namespace clleak::kinds::blocked
