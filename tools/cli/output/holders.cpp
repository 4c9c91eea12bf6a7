#include "tools/cli/output/holders.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/cli/findings/phrases.hpp"

namespace clleak {
namespace {

const Frame* caller_of_site(const Stack& stack) {
  const std::size_t index = site_index(stack) + 1;
  return index < stack.size() ? &stack[index] : nullptr;
}

}  // namespace

std::vector<Holder> holders_by_line(std::span<const ObjectsFrom> paths) {
  std::map<std::pair<std::string, Object>, std::map<std::string, Holder>> by_site;
  for (const auto& [objects, stack] : paths) {
    const Frame* caller = caller_of_site(stack);
    Holder& holder =
        by_site[{site_key(stack), objects.object}][caller != nullptr ? location_key(*caller) : ""];
    holder.objects.add(objects);
    if (holder.stack == nullptr) holder.stack = &stack;
  }
  std::vector<Holder> holders;
  for (const auto& [site, callers] : by_site) {
    for (const auto& [caller, holder] : callers)
      holders.emplace_back(holder).needs_caller = callers.size() > 1 && !caller.empty();
  }
  std::ranges::stable_sort(holders, std::greater(),
                           [](const Holder& holder) { return holder.objects.weight(); });
  return holders;
}

std::string describe(const Holder& holder, const Painter& painter) {
  const Stack& stack = *holder.stack;
  return painter.paint(amount_of(holder.objects)) + " from " +
         (stack.empty() ? "other lines" : painter.site(stack)) +
         (holder.needs_caller ? ", called by " + painter.frame(*caller_of_site(stack)) : "");
}

}  // namespace clleak
