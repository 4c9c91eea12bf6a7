// growth: live objects from one site rose steadily, even if all were released at the end.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "tools/cli/evidence/growing_sites.hpp"
#include "tools/cli/evidence/referenced_objects.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::growth {
namespace {

using ledger::growth_to_report;

bool add_if_growing(const Audit& audit, const CreationSite& site,
                    const ledger::GrowthThreshold& threshold, std::vector<Part>& parts) {
  std::vector<Part> more = growing_parts(audit, site, threshold);
  std::ranges::move(more, std::back_inserter(parts));
  return !more.empty();
}

// Sites that each rise by 4 or more, but reach the threshold only with others of their type. Each
// of them gets a finding.
void add_spread_growth(const Audit& audit, const std::vector<CreationSite>& small_sites,
                       std::vector<Part>& parts) {
  constexpr ledger::GrowthThreshold share{4, 4, 0};
  std::map<ObjectType, std::pair<CreationSite, std::vector<Part>>> by_type;
  for (const CreationSite& site : small_sites) {
    auto& [together, shares] = by_type[site.front().type];
    if (add_if_growing(audit, site, share, shares))
      together.insert(together.end(), site.begin(), site.end());
  }
  for (auto& [type, spread] : by_type) {
    auto& [together, shares] = spread;
    if (grow_while_working(audit, together)) std::ranges::move(shares, std::back_inserter(parts));
  }
}

std::vector<Part> growing_counts(const Audit& audit) {
  std::vector<std::array<bool, ledger::object_type_count>> worth_a_look;
  for (const Snapshot& snapshot : audit.snapshots)
    worth_a_look.push_back(types_worth_a_look(snapshot));
  const auto select = [&](const Creator& creator) {
    return worth_a_look[creator.process].at(static_cast<std::size_t>(creator.counts->type)) &&
           has_history(audit.snapshots[creator.process], creator.stack);
  };
  std::vector<CreationSite> sites = creation_sites(audit, select);
  if (sites.empty()) return {};

  // A path that leaks must have the site of its leak, so that the leak can absorb its growth.
  const auto leaks = [&](const Creator& creator) {
    return audit.snapshots[creator.process].process.ended == Ending::exit &&
           creator.counts->live().count > 0;
  };
  const auto hoards = [&](const Creator& creator) {
    return !leaks(creator) && select(creator) && rises(audit.snapshots[creator.process], creator);
  };
  const Audit by_leak = past_wrappers_of_creators(audit, [&](const Creator& creator) {
    if (leaks(creator)) return Standing::faulty;
    return has_released_all(*creator.counts) ? Standing::free : Standing::unknown;
  });
  const Audit by_hoard = past_wrappers_of_creators(audit, [&](const Creator& creator) {
    if (hoards(creator)) return Standing::faulty;
    // Until the process ends, a path that has released nothing may be a rare one with the fault.
    return leaks(creator) || creator.counts->released.count > 0 ? Standing::free
                                                                : Standing::unknown;
  });

  std::vector<Part> parts;
  std::vector<CreationSite> small_sites;
  for (CreationSite& site : sites) {
    // If the leaks of several callers reach the threshold together, each absorbs its own share.
    const bool grows = !growing_parts(audit, site, growth_to_report).empty();
    const ledger::GrowthThreshold share =
        grows ? ledger::GrowthThreshold{1, 1, 0} : growth_to_report;
    take_callers(by_leak, site, leaks, [&](const CreationSite& caller) {
      return add_if_growing(by_leak, caller, share, parts);
    });
    take_callers(by_hoard, site, hoards, [&](const CreationSite& caller) {
      return add_if_growing(by_hoard, caller, growth_to_report, parts);
    });
    if (add_if_growing(audit, site, growth_to_report, parts)) continue;
    std::erase_if(site, leaks);  // those are findings already
    if (!site.empty()) small_sites.push_back(std::move(site));
  }
  add_spread_growth(audit, small_sites, parts);
  return parts;
}

std::vector<Part> growing_sizes(const Audit& audit) {
  std::vector<Part> parts =
      parts_from_stacks(audit, [&](const Creator& creator) -> std::optional<Part> {
        if (!makes_ever_larger(audit.snapshots[creator.process], creator)) return {};
        Part part = part_of(audit, creator, creator.counts->peak);
        part.measure = Measure::bytes;
        part.figures = {{Figure::live, creator.counts->live().count},
                        {Figure::created, creator.counts->created.count}};
        return part;
      });
  audit.mark_wrappers(parts,
                      [](const ledger::StackRecord& stack) { return stack.created.count > 0; });
  return parts;
}

std::vector<Detail> describe_rise(const Finding& finding) {
  std::vector<Detail> details;
  if (finding.has(Figure::rose_until)) {
    details.push_back(
        {Label::trend,
         fmt::format("the rise began {}% of the way through the run, and ended at {}%",
                     finding.figure(Figure::rose_from), finding.figure(Figure::rose_until))});
  }
  if (finding.has(Figure::rate_objects)) {
    const std::string per_command = rate_per_command(finding.figure(Figure::rate_objects),
                                                     finding.figure(Figure::rate_commands));
    details.push_back(
        {Label::trend,
         fmt::format("rose by about {}{} per second",
                     per_command.empty() ? "" : per_command + " and ",
                     rounded(static_cast<double>(finding.figure(Figure::per_hour)) / 3600))});
  }
  if (finding.has(Figure::transfer_bytes))
    details.push_back(
        {Label::caveat,
         "The bytes are what the events' commands transferred. A binding or a driver may keep that "
         "memory for as long as the event lives."});
  if (finding.has(Figure::memory_each))
    details.push_back({Label::memory, "the process grew by " + memory_for_each_of(finding)});
  if (finding.has(Figure::live)) {
    const std::uint64_t live = finding.figure(Figure::live);
    details.push_back(
        {Label::history, live == 0
                             ? "all were released in the end, so no check at exit would show them"
                             : with_commas(live) + " still alive"});
  }
  return details;
}

void explain_holders(const Finding& finding, const Related& holder, Explanation& words) {
  const std::string noun(noun_for(holder.object.value_or(Object::named("object")).name()));
  if (!finding.has(Figure::cached)) {
    words.summary =
        fmt::format("{} piled up, although the program released them: {}s keep them alive",
                    amount_of(finding), noun);
    words.advice =
        "Use one context for all the work. Or clear the cache that keeps them when you release a "
        "context, as clblast::ClearCache does for CLBlast.";
    return;
  }
  words.summary =
      fmt::format("{} piled up: cached {}s seem to keep them alive", amount_of(finding), noun);
  words.details.insert(
      words.details.begin(),
      {Label::cause,
       fmt::format("These contexts have no queue any more, but they still have {}s.", noun)});
  words.advice =
      "Use one context for all the work. Or clear the cache after each, as "
      "pyopencl.tools.clear_first_arg_caches() does for PyOpenCL.";
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  std::vector<Part> parts = growing_counts(audit);
  std::ranges::move(growing_sizes(audit), std::back_inserter(parts));
  return parts;
}

Explanation explain(const Finding& finding) {
  Explanation words{
      amount_of(finding) + " alive at once, after rising " +
          (finding.has(Figure::rose_until) ? "steadily" : "all through the run"),
      describe_rise(finding),
      "Release each once it has been used, or cap the list or cache that keeps them."};
  if (finding.measure == Measure::bytes) {
    words.summary = fmt::format("{} made ever larger, up to {} at once",
                                amount_of({finding.object, finding.figure(Figure::created), 0}),
                                byte_size(finding.bytes));
    words.advice =
        "Put a bound on the data in the buffer, or process the data in pieces of a fixed size.";
  } else if (const auto holders = finding.with_role(Role::holder); !holders.empty()) {
    explain_holders(finding, *holders.front(), words);
  }
  explain_unwaited_users(finding, words);
  return words;
}

const Traits traits = {.is_free = nullptr};

}  // namespace clleak::kinds::growth
