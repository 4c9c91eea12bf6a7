#include "tools/cli/output/holders.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "tools/cli/findings/phrases.hpp"

namespace clleak {
namespace {

using LinePaths = std::vector<const ObjectsFrom*>;

// `steps` is 1 for the nearest. Null if the stack ends before that.
const Frame* caller_of_site(const Stack& stack, std::size_t steps) {
  const std::size_t index = site_index(stack) + steps;
  return index < stack.size() ? &stack[index] : nullptr;
}

// A chain of helpers that all the paths share tells nothing, so these are the nearest callers that
// differ. If there are none, it is the nearest of all.
std::vector<Holder::Caller> callers_in(const LinePaths& paths) {
  std::vector<Holder::Caller> nearest;
  for (std::size_t steps = 1;; ++steps) {
    std::map<std::string, Holder::Caller> by_location;
    for (const ObjectsFrom* path : paths) {
      const Frame* frame = caller_of_site(path->stack, steps);
      Holder::Caller& caller = by_location[frame != nullptr ? location_key(*frame) : ""];
      caller.objects.add(path->objects);
      caller.frame = frame;
    }
    std::vector<Holder::Caller> callers;
    callers.reserve(by_location.size());
    for (const auto& [location, caller] : by_location) callers.push_back(caller);
    if (callers.size() > 1) return callers;
    if (steps == 1) nearest = callers;
    if (callers.front().frame == nullptr) return nearest;
  }
}

void sort_by_weight(auto& holders) {
  std::ranges::stable_sort(holders, std::greater(),
                           [](const auto& holder) { return holder.objects.weight(); });
}

}  // namespace

std::vector<Holder> holders_by_line(std::span<const ObjectsFrom> paths) {
  std::map<std::pair<std::string, Object>, LinePaths> by_line;
  for (const ObjectsFrom& path : paths)
    by_line[{site_key(path.stack), path.objects.object}].push_back(&path);
  std::vector<Holder> holders;
  for (const auto& [line, own] : by_line) {
    Holder& holder = holders.emplace_back();
    holder.stack = &own.front()->stack;
    for (const ObjectsFrom* path : own) {
      holder.objects.add(path->objects);
      add_last_uses(holder.last_uses, path->last_uses);
    }
    holder.callers = callers_in(own);
    sort_by_weight(holder.callers);
  }
  sort_by_weight(holders);
  return holders;
}

std::string describe(const Holder& holder, const Painter& painter) {
  return painter.paint(amount_of(holder.objects)) + " from " +
         (holder.stack->empty() ? "other lines" : painter.site(*holder.stack));
}

std::vector<std::string> rows_beneath(const Holder& holder, bool verbose, const Painter& painter) {
  constexpr std::size_t most = 3;
  const std::size_t count = holder.callers.size() > 1 ? holder.callers.size() : 0;
  const std::size_t shown = verbose || count <= most + 1 ? count : most;
  std::vector<std::string> rows;
  ObjectTotal rest;
  for (std::size_t i = 0; i < count; ++i) {
    const auto& [objects, frame] = holder.callers[i];
    if (i >= shown) {
      rest.add(objects);
    } else {
      rows.push_back(painter.paint(amount_of(objects)) + " for " +
                     (frame != nullptr ? painter.frame(*frame) : "no known caller"));
    }
  }
  if (shown < count) {
    rows.push_back(
        painter.paint(amount_of(rest) + " for " + counted(count - shown, "more caller"), faint));
  }
  for (std::string& row : describe_last_uses(holder.last_uses, holder.objects, painter))
    rows.push_back(std::move(row));
  for (std::string& row : rows) row.insert(0, "  ");
  return rows;
}

std::vector<std::string> describe_last_uses(const std::vector<LastUse>& uses,
                                            const ObjectTotal& objects, const Painter& painter) {
  std::vector<ObjectsFrom> paths;
  paths.reserve(uses.size());
  for (const LastUse& use : uses)
    paths.push_back({{objects.object, use.count, use.bytes}, use.stack});
  // A line is named only if it was the last to use a quarter of the bytes, and 1 MiB.
  const std::uint64_t much = std::max<std::uint64_t>(objects.bytes / 4, 1 << 20);
  std::vector<std::string> rows;
  for (const Holder& user : holders_by_line(paths)) {
    if (user.objects.bytes < much) continue;
    // The line is often a helper that every user of a pool calls.
    const Holder::Caller& caller = user.callers.front();
    const bool has_one_caller = caller.frame != nullptr && !caller.frame->source.empty() &&
                                caller.objects.bytes >= user.objects.bytes - user.objects.bytes / 4;
    const bool is_all = user.objects.count == objects.count;
    rows.push_back((is_all ? "" : painter.paint(amount_of(user.objects)) + " ") + "last used in " +
                   painter.site(*user.stack) +
                   (has_one_caller ? ", for " + painter.frame(*caller.frame) : ""));
  }
  return rows;
}

}  // namespace clleak
