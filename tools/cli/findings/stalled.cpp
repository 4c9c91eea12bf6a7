// stalled: commands wait on a user event that is still pending.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tools/cli/findings/path_counts.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

// Why the event can never be set, if that is so.
enum class Fate { released, exited, open };

Fate fate_of(const Snapshot& snapshot, const ledger::GateRecord& gate) {
  if (snapshot.process.ended == Ending::exit) return Fate::exited;
  return gate.released != 0 ? Fate::released : Fate::open;
}

// The gates of one site's user events.
class Stall {
 public:
  explicit Stall(const Audit& audit) : audit_(&audit), created_(audit), waiting_(audit) {}

  void add(std::size_t process, const ledger::GateRecord& gate) {
    std::uint64_t events = gate.aborted_events;
    if (gate.event != 0 && seen_.emplace(process, gate.event).second) events = 1;
    created_.add(process, gate.created, events);
    events_ += events;
    aborted_ += gate.event == 0 ? gate.waiters : 0;
    waiting_.add(process, gate.enqueued, gate.waiters);
    Blocked& blocked = by_queue_[{process, gate.queue}];
    blocked.waiters += gate.waiters;
    const auto& queues = audit_->snapshots[process].queues;
    const auto queue = std::ranges::find(queues, gate.queue, &QueueSnapshot::index);
    if (gate.blocks_the_rest == 0 || queue == queues.end()) return;
    const ledger::Load& load = queue->record.load;
    blocked.behind =
        std::max(blocked.behind, std::min(load.enqueued - gate.enqueued_before, load.depth.now));
  }

  [[nodiscard]] Finding describe(Fate fate) const {
    Finding finding;
    finding.kind = "stalled";
    finding.severity = fate == Fate::open ? Severity::note : Severity::error;
    finding.object = "event";
    finding.count = events_;
    created_.describe(finding, "path");
    std::ranges::move(waiting_.as_related("enqueued"), std::back_inserter(finding.related));
    std::uint64_t& commands = finding.figures["commands"];
    for (const auto& [queue, blocked] : by_queue_)
      commands += std::max(blocked.waiters, blocked.behind);
    finding.figures["queues"] = by_queue_.size();

    constexpr std::array state = {"that the program released without setting",
                                  "that the program never set", "that the program has not set"};
    finding.summary =
        fmt::format("{} held up by {} {}", counted(commands, "command"),
                    counted(finding.count, "user event"), state.at(static_cast<std::size_t>(fate)));
    if (aborted_ > 0)
      finding.details.push_back({"aborted", "this driver gave up on " +
                                                counted(aborted_, "command") +
                                                " at the release; others would wait for good"});
    finding.advice =
        "Call clSetUserEventStatus on every path, error paths too, before releasing the event.";
    return finding;
  }

 private:
  struct Blocked {
    std::uint64_t waiters = 0;  // they name one of the events
    std::uint64_t behind = 0;   // from the first of those on, if the queue keeps order
  };

  const Audit* audit_;
  PathCounts created_;
  PathCounts waiting_;
  std::set<std::pair<std::size_t, std::uint64_t>> seen_;
  std::uint64_t events_ = 0;
  std::uint64_t aborted_ = 0;
  std::map<std::pair<std::size_t, ledger::Index>, Blocked> by_queue_;
};

}  // namespace

std::vector<Finding> find_stalled(const Audit& audit) {
  std::map<std::pair<std::string, Fate>, Stall> by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const Snapshot& snapshot = audit.snapshots[process];
    for (const ledger::GateRecord& gate : snapshot.gates) {
      const std::pair key(site_key(audit.paths.of(snapshot, gate.created)),
                          fate_of(snapshot, gate));
      by_site.try_emplace(key, audit).first->second.add(process, gate);
    }
  }
  std::vector<Finding> findings;
  findings.reserve(by_site.size());
  for (const auto& [key, stall] : by_site) findings.push_back(stall.describe(key.second));
  return findings;
}

}  // namespace clleak
