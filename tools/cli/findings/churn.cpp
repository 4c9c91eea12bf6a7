// churn: the same large allocation, or a context, a queue or a build, made again and again.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/evidence/rises.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::churn {
namespace {

// A call path counts only if a small pool could replace it: it released ten objects for each that
// was live at once, they were not tiny on average, and they came in few sizes, which are told
// apart by their hashes. So a new 64 KiB buffer for each of 1,000 frames counts, and 1,000 that are
// all alive together do not.
constexpr std::uint64_t least_turnover = 10;
constexpr std::uint64_t least_size = 4 << 10;
constexpr int most_sizes = 16;
// The paths of one site that count must reach both of these together.
constexpr std::uint64_t least_releases = 100;
constexpr std::uint64_t least_total = 32 << 20;
// Contexts and queues have no size, so this many are enough, with the same turnover. So are this
// many builds of one source, binary or intermediate code, with the same options and devices.
constexpr std::uint64_t least_heavy_ones = 30;

// What the stack made again and again, if anything.
ledger::Amount repeats_of(const ledger::StackRecord& stack) {
  // A source's first build is no repeat, but it counts towards how often that source was built.
  if (stack.type == ObjectType::program)
    return {stack.most_builds >= least_heavy_ones
                ? std::max(stack.rebuilds, std::min(stack.rebuilds + 1, stack.created.count))
                : 0,
            0};
  const bool is_costly =
      ledger::is_heavy(stack.type) ||
      (stack.released.bytes_each() >= least_size && std::popcount(stack.sizes) <= most_sizes);
  return is_costly && stack.released.count / least_turnover >= stack.peak.count ? stack.released
                                                                                : ledger::Amount{};
}

bool is_enough(ledger::Amount repeats) {
  return repeats.bytes == 0 ? repeats.count >= least_heavy_ones
                            : repeats.count >= least_releases && repeats.bytes >= least_total;
}

// Most runs stop here, before any symbol has been read.
bool may_have_enough(const Audit& audit) {
  std::array<ledger::Amount, ledger::object_type_count> totals{};
  for (const Snapshot& snapshot : audit.snapshots) {
    for (const RawStack& stack : snapshot.stacks)
      totals.at(static_cast<std::size_t>(stack.counts.type)) += repeats_of(stack.counts);
  }
  return std::ranges::any_of(totals, is_enough);
}

Part churning_part(const Audit& audit, const Creator& creator) {
  Part part = part_of(audit, creator, repeats_of(*creator.counts));
  part.figures[Figure::peak] = creator.counts->peak.count;
  if (creator.type == ObjectType::program)
    part.figures[Figure::most_builds] = creator.counts->most_builds;
  if (part.bytes != 0) return part;
  if (const std::uint64_t each = memory_for_each(audit.snapshots[creator.process], creator.type))
    part.figures[Figure::memory_each] = each;
  return part;
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  if (!may_have_enough(audit)) return {};
  const auto select = [](const Creator& creator) { return repeats_of(*creator.counts).count > 0; };
  std::vector<Part> parts;
  const auto add_if_enough = [&](const Audit& view, const CreationSite& site) {
    ledger::Amount repeats{};
    for (const Creator& creator : site) repeats += repeats_of(*creator.counts);
    if (!is_enough(repeats)) return false;
    for (const Creator& creator : site) parts.push_back(churning_part(view, creator));
    return true;
  };
  const Audit by_caller = past_wrappers_of_creators(
      audit, [&](const Creator& creator) { return faulty_if(select(creator)); });
  for (CreationSite& site : creation_sites(audit, select)) {
    take_callers(by_caller, site, select,
                 [&](const CreationSite& caller) { return add_if_enough(by_caller, caller); });
    add_if_enough(audit, site);
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  Explanation words{
      fmt::format("{} made and released, where {} could be reused", amount_of(finding),
                  finding.has(Figure::peak) ? with_commas(finding.figure(Figure::peak)) : "a few"),
      {},
      "Hoist them out of the loop, or keep a pool: some drivers are slow to give memory back."};
  if (finding.bytes != 0) {
    words.details.push_back(
        {Label::memory, byte_size(ledger::Amount{finding.count, finding.bytes}.bytes_each()) +
                            " each, on average"});
    return words;
  }
  if (finding.object == ObjectType::program)
    words.summary = counted(finding.count, "build") + " of the same source";
  if (finding.has(Figure::memory_each))
    words.summary += "; memory rose by " + memory_for_each_of(finding);
  words.advice =
      "Make it once and keep it: each is slow to make, and some drivers never give all its memory "
      "back.";
  return words;
}

const Traits traits = {.is_free = nullptr, .fold = fold_by_function, .explains_memory = true};

}  // namespace clleak::kinds::churn
