#include "tools/cli/analysis/changes.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/cli/analysis/wrappers.hpp"

namespace clleak {
namespace {

using PathAndType = std::pair<std::string, Object>;

// The sums are unsigned, so that the figures of a damaged report cannot overflow.
void add_gain(Gain& gain, std::uint64_t count, std::uint64_t bytes) {
  gain.count = static_cast<std::int64_t>(static_cast<std::uint64_t>(gain.count) + count);
  gain.bytes = static_cast<std::int64_t>(static_cast<std::uint64_t>(gain.bytes) + bytes);
}

bool is_unchanged(const Gain& gain) { return gain.count == 0 && gain.bytes == 0; }

// A state lists only its largest paths. If it has left some out, this is the most that one of those
// can weigh, and otherwise 0.
std::uint64_t heaviest_unlisted(const State& state) {
  std::uint64_t unlisted = 0;
  for (const ObjectTotal& total : state.objects) unlisted += total.count;
  for (const ObjectsFrom& path : state.paths) unlisted -= path.objects.count;
  if (unlisted == 0) return 0;
  return state.paths.empty() ? UINT64_MAX : state.paths.back().objects.weight();
}

std::map<PathAndType, ObjectsFrom> by_path(const State& state) {
  std::map<PathAndType, ObjectsFrom> paths;
  for (const ObjectsFrom& path : state.paths) {
    ObjectsFrom& sum = paths[{path_key(path.stack), path.objects.object}];
    sum.objects.add(path.objects);
    sum.stack = path.stack;
  }
  return paths;
}

// A path that a state does not list may have had a little there. So it counts as having had nothing
// only if that little is under a hundredth of what it has in the other.
std::vector<Gain> gains_by_path(const State& before, const State& now) {
  std::map<PathAndType, ObjectsFrom> old = by_path(before);
  const std::uint64_t unlisted_before = heaviest_unlisted(before);
  const std::uint64_t unlisted_now = heaviest_unlisted(now);
  std::vector<Gain> gains;
  const auto add = [&](const ObjectsFrom& path, const ObjectTotal& from, const ObjectTotal& to) {
    add_gain(gains.emplace_back(Gain{path.objects.object, 0, 0, path.stack}), to.count - from.count,
             to.bytes - from.bytes);
  };
  for (const auto& [key, path] : by_path(now)) {
    const auto earlier = old.extract(key);
    if (earlier || path.objects.weight() / 100 >= unlisted_before)
      add(path, earlier ? earlier.mapped().objects : ObjectTotal(), path.objects);
  }
  for (const auto& [key, path] : old) {
    if (path.objects.weight() / 100 >= unlisted_now) add(path, path.objects, {});
  }
  return gains;
}

bool is_loss(const Gain& gain) { return gain.bytes != 0 ? gain.bytes < 0 : gain.count < 0; }

// A function is a wrapper if some of its callers gained and another did not, and likewise for a
// loss. A state does not say which function made a path's objects, so their type stands for that.
Wrappers wrappers_of(const std::vector<Gain>& paths, bool of_losses) {
  const auto has_changed = [&](const Gain& path) {
    return !is_unchanged(path) && is_loss(path) == of_losses;
  };
  Wrappers wrappers;
  for (const Gain& path : paths) {
    if (has_changed(path)) wrappers.add_faulty(path.object.name(), path.stack);
  }
  for (const Gain& path : paths) {
    if (!has_changed(path)) wrappers.add_free(path.object.name(), path.stack);
  }
  return wrappers;
}

std::vector<Gain> gains_by_line(const State& before, const State& now) {
  const std::vector<Gain> paths = gains_by_path(before, now);
  const Wrappers of_gains = wrappers_of(paths, false);
  const Wrappers of_losses = wrappers_of(paths, true);

  // What the paths do not account for stays under the empty key.
  std::map<PathAndType, Gain> lines;
  for (const ObjectTotal& total : now.objects)
    add_gain(lines[{"", total.object}], total.count, total.bytes);
  for (const ObjectTotal& total : before.objects)
    add_gain(lines[{"", total.object}], -total.count, -total.bytes);
  for (const Gain& path : paths) {
    if (is_unchanged(path)) continue;
    const auto count = static_cast<std::uint64_t>(path.count);
    const auto bytes = static_cast<std::uint64_t>(path.bytes);
    Stack stack = (is_loss(path) ? of_losses : of_gains).marked(path.object.name(), path.stack);
    add_gain(lines[{"", path.object}], -count, -bytes);
    Gain& line = lines[{site_key(stack), path.object}];
    add_gain(line, count, bytes);
    line.stack = std::move(stack);
  }

  std::vector<Gain> gains;
  for (auto& [key, gain] : lines) {
    gain.object = key.second;
    if (!is_unchanged(gain)) gains.push_back(std::move(gain));
  }
  std::ranges::stable_sort(gains, std::greater(),
                           [](const Gain& gain) { return std::pair(gain.bytes, gain.count); });
  return gains;
}

}  // namespace

void add_changes(RunFacts& run, const RunFacts& earlier) {
  for (Process& process : run.processes) {
    if (!process.state) continue;
    const auto same = std::ranges::find_if(earlier.processes, [&](const Process& other) {
      return other.ended == Ending::running && other.pid == process.pid &&
             other.host == process.host && other.command == process.command;
    });
    process.state->changes.reset();
    if (same != earlier.processes.end())
      process.state->changes = gains_by_line(same->state.value_or(State()), *process.state);
  }
}

}  // namespace clleak
