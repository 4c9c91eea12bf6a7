#include "tools/cli/findings/path_counts.hpp"

#include <algorithm>
#include <functional>

namespace clleak {

void PathCounts::add(std::size_t process, ledger::Index stack, ledger::Amount amount) {
  const Snapshot& snapshot = audit_->snapshots[process];
  Stack frames = shortened(audit_->paths.of(snapshot, stack),
                           static_cast<std::size_t>(audit_->options.num_callers));
  Related& path = paths_[path_key(frames)];
  if (path.stack.empty()) {
    path.stack = std::move(frames);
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

void PathCounts::add_kernel(std::size_t process, ledger::Index kernel_name, std::uint64_t count) {
  if (kernel_name != 0) kernels_[audit_->snapshots[process].kernel_names.at(kernel_name)] += count;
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
    related.push_back({role, path.count, path.call, path.stack, path.bytes});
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
  for (const auto& [name, count] : kernels()) finding.kernels.push_back(name);
  finding.processes.assign(processes_.begin(), processes_.end());
}

}  // namespace clleak
