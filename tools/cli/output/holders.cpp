#include "tools/cli/output/holders.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "tools/cli/findings/phrases.hpp"

namespace clleak {
namespace {

const Frame* caller_of_site(const Stack& stack) {
  const std::size_t index = site_index(stack) + 1;
  return index < stack.size() ? &stack[index] : nullptr;
}

void sort_by_weight(auto& holders) {
  std::ranges::stable_sort(holders, std::greater(),
                           [](const auto& holder) { return holder.objects.weight(); });
}

}  // namespace

std::vector<Holder> holders_by_line(std::span<const ObjectsFrom> paths) {
  using Callers = std::map<std::string, Holder::Caller>;
  std::map<std::pair<std::string, Object>, std::pair<Holder, Callers>> by_line;
  for (const ObjectsFrom& path : paths) {
    auto& [holder, callers] = by_line[{site_key(path.stack), path.objects.object}];
    holder.objects.add(path.objects);
    if (holder.stack == nullptr) holder.stack = &path.stack;
    add_last_uses(holder.last_uses, path.last_uses);
    const Frame* frame = caller_of_site(path.stack);
    Holder::Caller& caller = callers[frame != nullptr ? location_key(*frame) : ""];
    caller.objects.add(path.objects);
    caller.frame = frame;
  }
  std::vector<Holder> holders;
  for (auto& [line, found] : by_line) {
    Holder& holder = holders.emplace_back(std::move(found.first));
    for (const auto& [location, caller] : found.second) holder.callers.push_back(caller);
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
