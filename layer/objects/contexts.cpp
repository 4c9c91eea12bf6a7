#include "layer/objects/contexts.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "common/platform/inlining.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {

const ObjectRecord* context_of(const ObjectTable& objects, const ObjectRecord& object) {
  const ObjectRecord* record = &object;
  while (record->type != ObjectType::context) {
    const auto [parent, other] = record->keeps_alive;
    if (parent == 0 && other == 0) return nullptr;
    record = &objects.at(parent != 0 ? parent : other);
  }
  return record;
}

// It goes through all objects, so it looks again only when twice as many contexts are kept.
CLLEAK_SIDE_PATH void look_for_context_holder(ObjectTable& objects, Index stack) {
  constexpr std::uint64_t fewest_kept = 4;
  auto& counts = objects.ledger.at<ledger::StackRecord>(stack);
  const std::uint64_t kept =
      ledger::Amount{counters::get(counts.contexts), 0}.less(live_counts::live(counts)).count;
  if (kept < std::max(fewest_kept, 2 * std::uint64_t{counters::get(counts.kept_contexts)})) return;
  counters::set(counts.kept_contexts, static_cast<std::uint32_t>(kept));

  std::set<const ObjectRecord*> released;
  objects.for_each([&](const ObjectRecord& object) {
    if (object.type == ObjectType::context && object.stack == stack && object.references == 0)
      released.insert(&object);
  });
  std::map<Index, std::uint64_t> holders;
  objects.for_each([&](const ObjectRecord& object) {
    if (object.references > 0 && released.contains(context_of(objects, object)))
      ++holders[object.stack];
  });
  const auto most =
      std::ranges::max_element(holders, {}, [](const auto& holder) { return holder.second; });
  if (most != holders.end()) counters::set(counts.context_holder, most->first);
}

// Likewise it looks again only when there are twice as many contexts as ever before.
CLLEAK_SIDE_PATH void look_for_context_cache(ObjectTable& objects, Index stack) {
  constexpr std::uint64_t fewest = 4;
  auto& counts = objects.ledger.at<ledger::StackRecord>(stack);
  const std::uint64_t live = live_counts::live(counts).count;
  if (live < fewest || !std::has_single_bit(live) || live < counters::get(counts.peak.count))
    return;

  std::set<const ObjectRecord*> with_queue;
  // Kernels rank above programs, since a cached kernel keeps its program too.
  std::map<std::pair<bool, Index>, std::set<const ObjectRecord*>> contexts_by_cache;
  objects.for_each([&](const ObjectRecord& object) {
    const ObjectRecord* context = object.references > 0 ? context_of(objects, object) : nullptr;
    if (context == nullptr || context->stack != stack) return;
    const bool is_kernel = object.type == ObjectType::kernel;
    if (object.type == ObjectType::queue) with_queue.insert(context);
    if (is_kernel || object.type == ObjectType::program)
      contexts_by_cache[{is_kernel, object.stack}].insert(context);
  });
  std::set<const ObjectRecord*> cached;
  std::pair<std::size_t, std::pair<bool, Index>> largest{};
  for (auto& [cache, contexts] : contexts_by_cache) {
    std::erase_if(contexts,
                  [&](const ObjectRecord* context) { return with_queue.contains(context); });
    cached.insert(contexts.begin(), contexts.end());
    largest = std::max(largest, {contexts.size(), cache});
  }
  counters::set(counts.context_cache, cached.size() > live / 2 ? largest.second.second : 0);
}

}  // namespace clleak::layer
