#include "tools/cli/model/finding.hpp"

#include <algorithm>
#include <map>

namespace clleak {
namespace {

// A driver that grows is one cause, whichever lines call it.
std::string key_of_cause(const Evidence& evidence, const Stack& stack) {
  return (evidence.kind == Kind::driver_growth ? "" : site_key(stack)) + '\0' +
         evidence.kind.name() + '\0' + evidence.object.name();
}

}  // namespace

std::vector<const Related*> Evidence::with_role(Role role) const {
  std::vector<const Related*> found;
  for (const Related& path : related) {
    if (path.role == role) found.push_back(&path);
  }
  return found;
}

std::vector<const Related*> Evidence::outside_launches(Role role) const {
  std::vector<const Related*> found = with_role(role);
  std::erase_if(found, [](const Related* path) { return path->launch != 0; });
  return found;
}

void Creations::add(const Creations& more) {
  count += more.count;
  calls.add(more.calls);
  commands.add(more.commands);
  milliseconds.add(more.milliseconds);
  kernels.insert(kernels.end(), more.kernels.begin(), more.kernels.end());
  calls_in_run = more.calls_in_run;
  commands_in_run = more.commands_in_run;
}

const Stack& Part::stack() const { return causes().front()->stack; }

std::vector<const Related*> Part::causes(bool all) const {
  std::vector<const Related*> found = with_role(Role::path);
  if (!found.empty()) return found;
  // The few commands that set things up before a backlog are no cause of it.
  for (const Related* path : with_role(Role::enqueued)) {
    if (all || found.empty() || path->count >= found.front()->count / 10) found.push_back(path);
  }

  return found.empty() ? std::vector{&no_path} : found;
}

std::string Part::cause_key() const { return key_of_cause(*this, stack()); }

void Part::renumber_processes(const std::function<std::size_t(std::size_t)>& new_index) {
  for (std::size_t& process : processes) process = new_index(process);
  for (Creations& made : creations) made.process = new_index(made.process);
  for (KeptAlive& kept : kept_alive) kept.process = new_index(kept.process);
}

const Stack& Finding::whole_stack() const {
  const std::string shown = key_from(stack, site_index(stack));
  for (const Part& part : parts) {
    for (const Related* path : part.with_role(Role::path)) {
      if (key_from(path->stack, site_index(path->stack)).starts_with(shown)) return path->stack;
    }
  }
  return stack;
}

std::vector<const Related*> Finding::suspect_retains() const {
  std::vector<const Related*> suspects = with_role(Role::suspect);
  std::erase_if(suspects,
                [&](const Related* path) { return std::ranges::count(calls, path->call) > 0; });
  return suspects;
}

std::vector<const Related*> Finding::paths_to_change() const {
  std::vector<const Related*> retains = suspect_retains();
  return retains.empty() ? with_role(Role::path) : retains;
}

const Stack& Finding::stack_to_change() const {
  const std::vector<const Related*> retains = suspect_retains();
  return retains.empty() ? stack : retains.front()->stack;
}

std::vector<std::vector<const Related*>> Finding::chain() const {
  std::map<std::uint32_t, std::vector<const Related*>> by_step;
  for (const Related& path : related) {
    if (path.step != 0) by_step[path.step].push_back(&path);
  }
  std::vector<std::vector<const Related*>> steps;
  steps.reserve(by_step.size());
  for (auto& [step, paths] : by_step) steps.push_back(std::move(paths));
  return steps;
}

std::string Finding::error() const {
  return !related.empty() && related.front().role == Role::path ? related.front().error : "";
}

std::vector<const Related*> Finding::live_paths() const { return leading().with_role(Role::live); }

std::vector<LaunchPaths> Finding::launches() const {
  std::map<std::uint32_t, LaunchPaths> by_number;
  for (const Related& path : leading().related) {
    if (path.launch != 0 && path.role == Role::enqueued) by_number[path.launch].enqueue = &path;
    if (path.launch != 0 && path.argument) by_number[path.launch].arguments.push_back(&path);
  }
  std::vector<LaunchPaths> all;
  for (auto& [number, launch] : by_number) {
    if (launch.enqueue != nullptr) all.push_back(std::move(launch));
  }
  return all;
}

bool Finding::is_left_by_failure() const {
  return !parts.empty() && std::ranges::none_of(parts, [](const Part& part) {
    return part.with_role(Role::failed).empty();
  });
}

std::string Finding::cause_key() const { return key_of_cause(*this, stack); }

}  // namespace clleak
