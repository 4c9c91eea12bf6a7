#include "tools/cli/analysis/sites.hpp"

#include <map>
#include <utility>

#include "tools/cli/analysis/wrappers.hpp"
#include "tools/cli/symbols/call_paths.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak {
namespace {

void add_stacks_of(Process& process, std::vector<Stack*>& stacks) {
  const auto add_each = [&](auto& entries) {
    for (auto& entry : entries) stacks.push_back(&entry.stack);
  };
  if (process.peak) {
    add_each(process.peak->paths);
    for (ObjectsFrom& path : process.peak->paths) add_each(path.last_uses);
  }
  if (process.state) {
    add_each(process.state->sites);
    add_each(process.state->paths);
    if (process.state->changes) add_each(*process.state->changes);
  }
  if (!process.history) return;
  add_each(process.history->paths);
  for (History::Queue& queue : process.history->queues) stacks.push_back(&queue.created);
}

}  // namespace

bool refine_stacks(Draft& draft, const Options& options) {
  if (!DebugFiles::are_given(options) && options.wrappers.empty()) return false;
  CallPaths paths{DebugFiles(options)};
  const Wrappers wrappers(options.wrappers);
  bool changed = false;
  const auto refine = [&](Stack& stack, const std::string& call) {
    const Stack old =
        std::exchange(stack, past_libraries(wrappers.marked(call, paths.with_lines(stack, call))));
    changed = changed || stack != old;
  };

  for (Part& part : draft.parts) {
    for (Related& path : part.related) {
      refine(path.stack, path.call);
      for (LastUse& use : path.last_uses) refine(use.stack, "");
    }
  }
  std::vector<Stack*> others;
  for (Process& process : draft.processes) add_stacks_of(process, others);
  if (draft.baseline) {
    for (Finding& fixed : draft.baseline->fixed) others.push_back(&fixed.stack);
  }
  for (Stack* stack : others) refine(*stack, "");
  return changed;
}

void share_wrappers(Draft& merged) {
  std::map<OpenEnum<Kind>, Wrappers> by_kind;
  for (const Part& part : merged.parts) {
    for (const Related* path : part.causes())
      by_kind[part.kind].add_marked(path->call, path->stack);
  }
  for (Part& part : merged.parts) {
    for (Related& path : part.related)
      path.stack = by_kind[part.kind].marked(path.call, std::move(path.stack));
  }
}

}  // namespace clleak
