#include "tools/cli/model/finding.hpp"

#include <algorithm>
#include <map>

namespace clleak {

std::vector<const Related*> Evidence::with_role(Role role) const {
  std::vector<const Related*> found;
  for (const Related& path : related) {
    if (path.role == role) found.push_back(&path);
  }
  return found;
}

void Creations::add(const Creations& more) {
  count += more.count;
  first_call = std::min(first_call, more.first_call);
  last_call = std::max(last_call, more.last_call);
  first_millisecond = std::min(first_millisecond, more.first_millisecond);
  last_millisecond = std::max(last_millisecond, more.last_millisecond);
  kernels.insert(kernels.end(), more.kernels.begin(), more.kernels.end());
  calls_in_run = more.calls_in_run;
  commands_in_run = more.commands_in_run;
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

bool Finding::is_left_by_failure() const {
  return !parts.empty() && std::ranges::none_of(parts, [](const Part& part) {
    return part.with_role(Role::failed).empty();
  });
}

std::string Finding::cause_key() const {
  return site_key(stack) + '\0' + kind.name() + '\0' + object.name();
}

}  // namespace clleak
