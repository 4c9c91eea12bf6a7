// driver-growth: process memory keeps rising, and the program's objects and commands do not explain
// it. Under --heap, only the driver's share counts.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "tools/cli/evidence/driver_heap.hpp"
#include "tools/cli/evidence/unexplained_rise.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/symbols/function_names.hpp"

namespace clleak::kinds::driver_growth {
namespace {

std::vector<Part> parts_of_process(const Audit& audit, std::size_t process) {
  const Snapshot& snapshot = audit.snapshots[process];
  if (snapshot.heap.state == ledger::HeapState::sampled)
    return parts_of_drivers_growth(audit, process);
  const std::optional<UnexplainedRise> rise = unexplained_rise(snapshot);
  if (!rise) return {};
  Part part;
  part.bytes = rise->bytes();
  part.figures = {{Figure::rise, rise->rise},
                  {Figure::explained, rise->explained},
                  {Figure::calls, rise->calls},
                  {Figure::nanoseconds, rise->nanoseconds}};
  if (rise->objects_rose) part.figures[Figure::objects_rose] = 1;
  if (snapshot.heap.state != ledger::HeapState::not_asked) part.figures[Figure::sampled] = 0;
  return {part};
}

Explanation explain_undivided(const Finding& finding) {
  Explanation words{
      "memory rose by " + byte_size(finding.bytes) +
          (finding.has(Figure::objects_rose) ? " more than OpenCL's objects explain"
                                             : " while objects and commands were flat") +
          "; it is the driver or the program's own heap",
      {},
      finding.has(Figure::sampled)
          ? "Mend what kept --heap from working; the gap says what that was."
          : "Run again with --heap, which says whose memory it is and names the line."};
  if (finding.has(Figure::nanoseconds)) {
    words.details.push_back(
        {Label::trend, rate_of_memory(finding.bytes, finding.figure(Figure::calls),
                                      finding.figure(Figure::nanoseconds))});
  }
  words.details.push_back(
      {Label::memory, "the rise leaves out mapped files, clleak's own memory, and " +
                          byte_size(finding.figure(Figure::explained)) +
                          " for the program's objects and commands"});
  return words;
}

// What the driver keeps in one OpenCL function, or on its own threads.
struct Source {
  ledger::Amount kept{};  // its count is of the calls, or of the commands
  const Part* largest = nullptr;

  [[nodiscard]] std::string rate() const {
    const bool is_thread = largest->has(Figure::own_thread);
    if (kept.count == 0) return "on a thread of its own";
    return byte_size(kept.bytes_each()) + " for each " +
           (is_thread ? "command, on a thread of its own" : listed(largest->calls));
  }

  // Empty if it is unknown.
  [[nodiscard]] std::string allocation() const {
    const std::vector<const Related*> places = largest->with_role(Role::allocated);
    if (places.empty() || places.front()->stack.empty()) return {};
    const Frame& frame = places.front()->stack.back();
    const std::string name = without_long_template_arguments(frame.function);
    return "allocated at " + address_of(frame) + (name.empty() ? "" : ", in " + name);
  }
};

// The largest first.
std::vector<Source> sources_of(const Finding& finding) {
  std::map<std::string, Source> by_function;
  std::set<std::pair<std::string, std::vector<std::size_t>>> counted;
  for (const Part& part : finding.parts) {
    if (!part.has(Figure::function_calls)) continue;
    const std::string function = part.has(Figure::own_thread) ? "" : listed(part.calls);
    Source& source = by_function[function];
    if (source.largest == nullptr) source.largest = &part;
    const bool is_new = counted.emplace(function, part.processes).second;
    source.kept += {is_new ? part.figure(Figure::function_calls) : 0, part.bytes};
  }
  std::vector<Source> sources;
  sources.reserve(by_function.size());
  for (const auto& [function, source] : by_function) sources.push_back(source);
  std::ranges::stable_sort(sources, std::greater(),
                           [](const Source& source) { return source.kept.bytes; });
  return sources;
}

Explanation explain_drivers_share(const Finding& finding, const std::vector<Source>& sources) {
  Explanation words{
      fmt::format("the driver's memory rose by {}{}", byte_size(finding.bytes),
                  sources.size() == 1 ? ": " + sources.front().rate() : ", from several causes"),
      {},
      "Try another version of the driver, and send this report to its makers. "
      "Until then, make fewer such calls, as by reusing objects."};
  std::set<std::string> drivers;
  for (const Source& source : sources) {
    const Stack& stack = source.largest->stack();
    if (sources.size() > 1) {
      const bool has_line = !stack.empty() && !source.largest->has(Figure::own_thread);
      words.details.push_back(
          {Label::cause,
           byte_size(source.kept.bytes) + ": " + source.rate() +
               (has_line ? ", from " + name_and_place(stack[site_index(stack)]) : "")});
    }
    if (const std::string place = source.allocation(); !place.empty())
      words.details.push_back({Label::cause, (sources.size() > 1 ? "  " : "") + place});
    if (!source.largest->driver.empty()) drivers.insert(source.largest->driver);
  }
  for (const std::string& driver : drivers)
    words.details.push_back({Label::cause, "the driver is " + driver});
  if (finding.leading().has(Figure::own_thread) && !finding.stack.empty()) {
    words.details.push_back(
        {Label::caveat,
         "No call was under way on that thread, so the line is that of the latest command."});
  }
  return words;
}

Explanation explain_divided(const Finding& finding) {
  const std::vector<Source> sources = sources_of(finding);
  const std::uint64_t unowned = finding.figure(Figure::unowned);
  Explanation words{
      fmt::format("memory rose by {} that is nobody's: {}", byte_size(unowned), freed_but_kept),
      {{Label::caveat,
        "Memory that bypasses malloc and mmap, such as the stacks of threads, counts here too."}},
      "Call malloc_trim(0) now and then, or try another allocator such as jemalloc."};
  if (!sources.empty()) words = explain_drivers_share(finding, sources);
  if (finding.has(Figure::programs_share)) {
    words.details.push_back({Label::memory, "a further " +
                                                byte_size(finding.figure(Figure::programs_share)) +
                                                " is the program's own"});
  }
  if (!sources.empty() && unowned >= least_unowned_to_tell)
    words.details.push_back({Label::memory, fmt::format("a further {} is nobody's: {}",
                                                        byte_size(unowned), freed_but_kept)});
  if (finding.has(Figure::rise)) {
    words.details.push_back(
        {Label::caveat, "Some processes ran without --heap, and all their rise counts here."});
  }
  return words;
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  std::vector<Part> parts;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (Part& part : parts_of_process(audit, process)) {
      part.object = ObjectType::context;
      part.processes = {process};
      parts.push_back(std::move(part));
    }
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  return finding.figure(Figure::sampled) != 0 ? explain_divided(finding)
                                              : explain_undivided(finding);
}

// What --heap has found is what its user asked for, whatever else the run has.
const Traits traits = {
    .is_free = nullptr,
    .needs_rows = [](const Finding& note) { return note.figure(Figure::sampled) != 0; },
    .explains_memory = true};

}  // namespace clleak::kinds::driver_growth
