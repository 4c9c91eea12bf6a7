// out-of-memory: a call failed with -4, -5 or -6.
#include <fmt/format.h>

#include <algorithm>

#include "common/ledger/failure_words.hpp"
#include "tools/cli/evidence/deaths.hpp"
#include "tools/cli/evidence/failed_calls.hpp"
#include "tools/cli/evidence/last_users.hpp"
#include "tools/cli/evidence/memory_holders.hpp"
#include "tools/cli/findings/failure_phrases.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/launch_phrases.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::out_of_memory {
namespace {

void add_live_objects(const Audit& whole, std::size_t process, std::uint32_t serial, Part& part) {
  const Snapshot& snapshot = whole.snapshots[process];
  const auto moment = snapshot.moments_of_failures.find(serial);
  if (moment == snapshot.moments_of_failures.end()) return;
  const std::vector<HeldByStack> holders = holders_in(snapshot, moment->second.holdings);
  const Audit audit = past_wrappers_of_holders(whole, process, holders);
  const LastUsers users = LastUsers::at_failure(audit, process, serial);
  part.figures.insert({{Figure::contexts, 0}, {Figure::queues, 0}});
  for (const auto& [stack, objects] : holders) {
    part.related.push_back(
        path_of(audit, Role::live, process, stack, {objects.count, objects.bytes}));
    part.related.back().last_uses = users.of(stack, objects.bytes);
    part.related.back().object = objects.object;
    if (objects.object == ObjectType::context) part.figures[Figure::contexts] += objects.count;
    if (objects.object == ObjectType::queue) part.figures[Figure::queues] += objects.count;
  }
}

// Whether the process died before it had got over the failure.
bool is_last_word(const Audit& audit, std::size_t process, const ledger::FailureRecord& failure) {
  const std::optional<Death> death = death_of(audit, process);
  if (!death) return false;
  const ledger::RecentFailure* recent = death->failure;
  if (recent != nullptr && recent->stack == failure.stack && recent->error == failure.error)
    return true;
  return !was_survived(audit.snapshots[process], failure);
}

// The cause, and the advice.
std::pair<std::string, std::string> diagnose(const Finding& finding) {
  if (is_above_largest_allocation(finding))
    return {"The request alone is " + above_largest_allocation(finding) + ".",
            advice_for_too_large};
  const std::uint64_t live = finding.figure(Figure::live_bytes);
  const std::uint64_t held = finding.figure(Figure::held_bytes);
  const std::uint64_t needed = live + held + finding.figure(Figure::requested_bytes);
  const std::uint64_t room = finding.figure(Figure::device_memory);
  const char* const use_less =
      held > live
          ? "Wait for commands more often: a release frees nothing until its commands finish."
          : "Release what is not needed by this point, starting with the largest, or work in "
            "smaller pieces.";
  // The driver and the display take some of the device too.
  if (room != 0 && needed >= room - room / 4)
    return {fmt::format("The device is full: it has {1}, and the program needs {0}.",
                        byte_size(needed), byte_size(room)),
            use_less};
  const std::uint64_t many = 8 * std::max<std::uint64_t>(finding.processes.size(), 1);
  if (std::max(finding.figure(Figure::contexts), finding.figure(Figure::queues)) >= many)
    return {
        "There are probably too many contexts and queues. Each takes memory that OpenCL does not "
        "show.",
        "Make one context and a few queues, and reuse them."};
  if (finding.error() == "CL_OUT_OF_HOST_MEMORY") {
    return {"Either device or host memory ran out; some drivers give this error for both.",
            use_less};
  }
  // explain_launches adds the advice.
  if (finding.error() == "CL_OUT_OF_RESOURCES" && !finding.launches().empty())
    return {"A GPU gives this error from a wait once a kernel has crashed.", ""};
  if (room == 0)
    return {"The device may be full, but the driver does not give its size.", use_less};
  const std::string unsure = fmt::format("The program needs only {} of the device's {}.",
                                         byte_size(needed), byte_size(room));
  if (finding.error() == "CL_OUT_OF_RESOURCES" && !finding.has(Figure::requested_bytes)) {
    return {unsure +
                " Drivers also give this error if a kernel has crashed, or if its work-group is "
                "too large.",
            "Check the kernels for accesses out of bounds, and try a smaller work-group."};
  }
  return {unsure + " Other processes may have the rest, or the driver may have a lower limit.",
          use_less};
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  const Audit by_failure = past_wrappers_of_failures(audit);
  std::vector<const ledger::FailureRecord*> leading;
  for (const Snapshot& snapshot : audit.snapshots) leading.push_back(leading_failure(snapshot));
  const auto part_for = [&](std::size_t process, const auto& failure) -> std::optional<Part> {
    if (failure.is_out_of_memory == 0) return {};
    Part part = part_of(by_failure, process, failure);
    part.figures[Figure::live_bytes] = failure.live_bytes;
    part.figures[Figure::held_bytes] = failure.held_bytes;
    const Snapshot& snapshot = audit.snapshots[process];
    const auto first = std::ranges::find_if(
        snapshot.failures, [](const auto& any) { return any.is_out_of_memory != 0; });
    if (&failure == &*first) part.figures[Figure::first] = 1;
    if (&failure == leading[process]) part.figures[Figure::leads] = 1;
    part.figures[Figure::survived] = was_survived(snapshot, failure) ? 1 : 0;
    if (is_last_word(audit, process, failure)) part.figures[Figure::explains_death] = 1;
    add_live_objects(audit, process, failure.moment, part);
    return part;
  };
  return parts_from(audit, &Snapshot::failures, part_for);
}

Explanation explain(const Finding& finding) {
  const auto [cause, advice] = diagnose(finding);
  const std::uint64_t held = finding.figure(Figure::held_bytes);
  Explanation words{
      failure_of(finding) + ", with " + memory_in_use(finding.figure(Figure::live_bytes), held),
      {{Label::cause, cause}},
      advice};
  if (finding.figure(Figure::survived) != 0 && !finding.has(Figure::explains_death))
    words.details.push_back({Label::effect, "The program went on after this failure."});
  if (held != 0)
    words.details.push_back(
        {Label::memory,
         byte_size(held) +
             " more was released, but the commands that used it may not have finished"});
  if (finding.has(Figure::contexts)) {
    words.details.push_back(
        {Label::memory, "the process had " + counted(finding.figure(Figure::contexts), "context") +
                            " and " + counted(finding.figure(Figure::queues), "queue")});
  }
  add_details_of_failure(finding, words.details);
  explain_launches(finding, words);
  return words;
}

const Traits traits = {.is_free = nullptr, .lead_rank = 2};

}  // namespace clleak::kinds::out_of_memory
