// heap-growth: under --heap, memory that the program's own code allocated rose steadily.
#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/evidence/program_heap.hpp"
#include "tools/cli/evidence/unexplained_rise.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/symbols/bindings.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak::kinds::heap_growth {
namespace {

Part part_for_share(const Audit& audit, std::size_t process, const HeapGrowth& growth,
                    const HeapGrowth::Share& share) {
  const ledger::HeapSiteRecord& site = share.site->record;
  Part part;
  part.object = ObjectType::context;
  part.bytes = share.bytes;
  const std::uint64_t each =
      std::max<std::uint64_t>(ledger::Amount{site.blocks, site.most_bytes}.bytes_each(), 1);
  part.count = std::max<std::uint64_t>((share.bytes + each / 2) / each, 1);
  part.calls = {share.site->stack.call};
  part.processes = {process};
  part.figures = {{Figure::rate_calls, growth.ticks},
                  {Figure::rate_nanoseconds, growth.nanoseconds}};
  const Stack stack = audit.stack_of(process, share.site->stack);
  part.related = {{Role::path, part.count, share.site->stack.call, stack, part.bytes}};
  // As for Java's direct buffers, which the JVM allocates where it cannot be asked for a line.
  if (std::ranges::none_of(
          stack, [](const Frame& frame) { return is_users_line(frame) || frame.is_java(); }))
    add_related(part, path_of(audit, Role::previous, process, site.previous_call, {1, 0}));
  return part;
}

// A function such as xmalloc is a wrapper if some of its callers keep nothing more over time.
void mark_allocating_wrappers(const Audit& audit, std::size_t process, const HeapGrowth& growth,
                              std::span<Part> parts) {
  Wrappers wrappers;
  for (const Part& part : parts) wrappers.add_faulty(part.calls.front(), part.stack());
  for (const HeapSiteSnapshot& site : audit.snapshots[process].heap.sites) {
    if (site.record.owner == ledger::HeapOwner::program && wrappers.has_faulty(site.stack.call) &&
        std::ranges::count(growth.shares, &site, &HeapGrowth::Share::site) == 0)
      wrappers.add_free(site.stack.call, audit.stack_of(process, site.stack));
  }
  for (Part& part : parts) {
    Related& path = part.related.front();
    path.stack = wrappers.marked(path.call, std::move(path.stack));
  }
}

void explain_filling(const Finding& finding, Explanation& words) {
  if (finding.has(Figure::jvm_heap)) {
    words.summary = "the JVM's heap rose by " + byte_size(finding.bytes);
    words.advice =
        "If it does not level off under a smaller -Xmx, see what fills it with jmap -histo:live.";
    words.details.push_back(
        {Label::caveat, "Garbage that has not been collected yet looks the same."});
    return;
  }
  words.summary = fmt::format("the program filled {} more of memory that it had allocated once",
                              byte_size(finding.bytes));
  words.advice = "If that is not meant, reuse the space, as a ring buffer does.";
  words.details.push_back({Label::caveat, "The rise ends when the allocation is full."});
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  std::vector<Part> parts;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const Snapshot& snapshot = audit.snapshots[process];
    const auto [allocated, filling] = programs_growth(audit, process);
    for (const HeapGrowth::Share& share : allocated.shares)
      parts.push_back(part_for_share(audit, process, allocated, share));
    mark_allocating_wrappers(audit, process, allocated,
                             std::span(parts).last(allocated.shares.size()));

    // This is no fault. It only answers the note that the run would have had without --heap.
    if (filling.shares.empty() || !unexplained_rise(snapshot)) continue;
    for (const HeapGrowth::Share& share : filling.shares) {
      Part& part = parts.emplace_back(part_for_share(audit, process, filling, share));
      part.severity = Severity::note;
      if (!is_heap_of_jvm(snapshot, *share.site)) continue;
      part.figures[Figure::jvm_heap] = 1;
      part.related.clear();  // where the JVM happened to map it tells nothing
    }
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  Explanation words{fmt::format("memory that the program allocated here rose steadily, by {}",
                                byte_size(finding.bytes)),
                    {},
                    "Free it once it has been used, or cap the list or cache that keeps it."};
  // Each process has its own rate, so these are about the one with the largest part.
  std::uint64_t bytes = 0;
  for (const Part& part : finding.parts)
    bytes += part.processes == finding.leading().processes ? part.bytes : 0;
  if (finding.has(Figure::rate_calls)) {
    words.details.push_back(
        {Label::trend, rate_of_memory(bytes, finding.figure(Figure::rate_calls),
                                      finding.figure(Figure::rate_nanoseconds))});
  }
  if (finding.severity == Severity::note) {
    explain_filling(finding, words);
    return words;
  }
  const Stack& stack = finding.whole_stack();
  if (!stack.empty() && stack.front().is_python() &&
      finding.calls == std::vector<std::string>{"mmap"}) {
    words.details.push_back(
        {Label::caveat,
         "Python maps room for many small objects at once, so this is the line that needed more. "
         "PYTHONMALLOC=malloc gives each object its own line."});
  } else if (!stack.empty() && is_interpreter(stack.front().module) &&
             finding.calls == std::vector<std::string>{"mmap"}) {
    words.details.push_back({Label::caveat,
                             "These are Python's objects, in room that it mapped long before. "
                             "Python's tracemalloc finds their lines."});
  } else {
    words.details.push_back(
        {Label::memory,
         fmt::format("about {}, of {} on average", counted(finding.count, "allocation"),
                     byte_size(ledger::Amount{finding.count, finding.bytes}.bytes_each()))});
  }
  return words;
}

const Traits traits = {.is_free = nullptr, .explains_memory = true};

}  // namespace clleak::kinds::heap_growth
