// stalled: commands wait on a user event that is still pending.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::stalled {
namespace {

using Wait = ledger::UserEventWaitRecord;

// Why the event can never be set, if that is so.
enum class Fate { released, exited, open };

Fate fate_of(const Snapshot& snapshot, const Wait& wait) {
  if (snapshot.process.ended == Ending::exit) return Fate::exited;
  return wait.released != 0 ? Fate::released : Fate::open;
}

// The commands from the first waiter on, if the queue runs them in order.
std::uint64_t commands_behind(const Snapshot& snapshot, const Wait& wait) {
  const auto queue = std::ranges::find(snapshot.queues, wait.queue, &QueueSnapshot::index);
  if (wait.blocks_the_rest == 0 || queue == snapshot.queues.end()) return 0;
  const ledger::Load& load = queue->record.load;
  return std::min(load.enqueued - wait.enqueued_before, load.depth.now);
}

// Gathers the waits for the user events of one site.
class Stall {
 public:
  void add(const Audit& audit, std::size_t process, const Wait& wait, Fate fate) {
    std::uint64_t events = wait.aborted_events;
    if (wait.event != 0 && seen_events_.emplace(process, wait.event).second) events = 1;
    Part& part =
        parts_.emplace_back(part_of(audit, process, wait.created, ObjectType::event, {events, 0}));
    add_related(part, path_of(audit, Role::enqueued, process, wait.enqueued, {wait.waiters, 0}));
    // A follower may have several events ahead of it, so those are counted for its queue.
    const std::uint64_t followers = std::min(wait.followers, wait.waiters);
    part.figures[Figure::commands] = wait.waiters - followers;
    if (wait.event == 0) part.figures[Figure::aborted] = wait.waiters;
    if (fate == Fate::open) {
      part.severity = Severity::note;
    } else {
      part.figures[fate == Fate::exited ? Figure::exited : Figure::event_released] = 1;
    }

    Blocked& queue = by_queue_[{process, wait.queue}];
    queue.waiters += wait.waiters - followers;
    if (const std::uint64_t behind =
            std::max(commands_behind(audit.snapshots[process], wait), wait.waiters);
        behind >= queue.behind) {
      queue.behind = behind;
      queue.foremost = parts_.size() - 1;
    }
  }

  // A queue, and its commands that name no event, are counted for the wait that comes first on it.
  std::vector<Part> take_parts() {
    for (const auto& [key, queue] : by_queue_) {
      Figures& figures = parts_[queue.foremost].figures;
      figures[Figure::queues] = 1;
      figures[Figure::commands] += queue.behind - std::min(queue.behind, queue.waiters);
    }
    return std::move(parts_);
  }

 private:
  struct Blocked {
    std::uint64_t waiters = 0;  // commands that name one of the events
    std::uint64_t behind = 0;
    std::size_t foremost = 0;  // a part
  };

  std::vector<Part> parts_;
  std::set<std::pair<std::size_t, std::uint64_t>> seen_events_;
  std::map<std::pair<std::size_t, ledger::Index>, Blocked> by_queue_;
};

}  // namespace

std::vector<Part> find(const Audit& whole) {
  std::set<StackOfProcess> faulty;
  for (std::size_t process = 0; process < whole.snapshots.size(); ++process) {
    for (const Wait& wait : whole.snapshots[process].user_event_waits)
      faulty.emplace(process, wait.created);
  }
  const Audit audit = whole.past_wrappers(faulty);
  std::map<std::pair<std::string, Fate>, Stall> by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const Wait& wait : audit.snapshots[process].user_event_waits) {
      const Fate fate = fate_of(audit.snapshots[process], wait);
      by_site[{site_key(audit.stack(process, wait.created)), fate}].add(audit, process, wait, fate);
    }
  }
  std::vector<Part> parts;
  for (auto& [key, stall] : by_site)
    std::ranges::move(stall.take_parts(), std::back_inserter(parts));
  return parts;
}

Explanation explain(const Finding& finding) {
  const char* state = "has not set";
  if (finding.has(Figure::event_released)) state = "released without setting";
  if (finding.has(Figure::exited)) state = "never set";
  std::vector<Detail> details;
  if (const std::uint64_t aborted = finding.figure(Figure::aborted)) {
    details.push_back(
        {Label::effect, "This driver aborted " + counted(aborted, "command") +
                            " when the event was released. Other drivers would wait for ever."});
  }
  if (const std::uint64_t queues = finding.figure(Figure::queues); queues > 1)
    details.push_back({Label::work, "the commands are on " + counted(queues, "queue")});
  return {fmt::format("{} held up by {} that the program {}",
                      finding.has(Figure::commands)
                          ? counted(finding.figure(Figure::commands), "command")
                          : "commands",
                      counted(finding.count, "user event"), state),
          details, advice_for_unset_event};
}

const Traits traits = {.is_free = nullptr,
                       .spares_death_tests = true,
                       .enqueued = {Label::work, "the event is in the wait list of"}};

}  // namespace clleak::kinds::stalled
