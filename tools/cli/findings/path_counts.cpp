#include "tools/cli/findings/path_counts.hpp"

#include <algorithm>
#include <functional>

namespace clleak {

void PathCounts::add(std::size_t process, ledger::Index stack, ledger::Amount amount,
                     ledger::Index kernel_name) {
  const Snapshot& snapshot = audit_->snapshots[process];
  const Stack& frames = audit_->paths.of(snapshot, stack);
  const std::string& kernel = snapshot.names.at(kernel_name);
  Related& path = paths_[path_key(frames) + '\0' + kernel];
  if (!kernel.empty()) {
    path.kernels = {kernel};
    kernels_[kernel] += amount.count;
  }
  if (path.stack.empty()) {
    path.stack = frames;
    path.call = snapshot.stacks[stack].call;
  } else {  // a function is recursive if it was so on any of the stacks that fold into this path
    auto known = path.stack.begin() + static_cast<std::ptrdiff_t>(site_index(path.stack));
    for (const Frame& frame : std::span(frames).subspan(site_index(frames))) {
      known++->recursive |= frame.recursive;
    }
  }
  path.count += amount.count;
  path.bytes += amount.bytes;
  if (!snapshot.stacks[stack].call.empty()) calls_.insert(snapshot.stacks[stack].call);
  processes_.insert(process);
}

void PathCounts::add_kernel(std::size_t process, ledger::Index stack, ledger::Index kernel_name,
                            std::uint64_t count) {
  const Snapshot& snapshot = audit_->snapshots[process];
  const std::string& kernel = snapshot.names.at(kernel_name);
  if (kernel.empty()) return;
  kernels_[kernel] += count;
  std::vector<std::string>& kernels =
      paths_.at(path_key(audit_->paths.of(snapshot, stack)) + '\0').kernels;
  if (std::ranges::count(kernels, kernel) == 0) kernels.push_back(kernel);
}

void PathCounts::add_name(std::size_t process, ledger::Index name) {
  constexpr std::size_t most = 100;
  if (name != 0 && names_.size() < most) names_.insert(audit_->snapshots[process].names.at(name));
}

std::vector<std::pair<std::string, std::uint64_t>> PathCounts::kernels() const {
  std::vector<std::pair<std::string, std::uint64_t>> kernels(kernels_.begin(), kernels_.end());
  std::ranges::stable_sort(kernels, std::greater(),
                           [](const auto& kernel) { return kernel.second; });
  return kernels;
}

std::vector<Related> PathCounts::as_related(const std::string& role) const {
  std::vector<Related> related;
  related.reserve(paths_.size());
  for (const auto& [key, path] : paths_)
    related.push_back({role, path.count, path.call, path.stack, path.bytes, path.kernels});
  std::ranges::stable_sort(related, std::greater(), &Related::count);
  return related;
}

void PathCounts::add_to(Finding& finding, const std::string& role) const {
  for (Related& path : as_related(role)) {
    if (!path.stack.empty()) finding.related.push_back(std::move(path));
  }
}

void PathCounts::describe(Finding& finding, const std::string& role) const {
  finding.related = as_related(role);
  finding.stack = finding.related.front().stack;
  finding.calls.assign(calls_.begin(), calls_.end());
  finding.names.assign(names_.begin(), names_.end());
  for (const auto& [name, count] : kernels()) finding.kernels.push_back(name);
  finding.processes.assign(processes_.begin(), processes_.end());
}

}  // namespace clleak
