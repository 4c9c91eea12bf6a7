#include "tools/cli/accept/causes.hpp"

#include <algorithm>

#include "tools/cli/report/regroup.hpp"

namespace clleak {
namespace {

bool is_path(const Related& related) { return related.role == "path"; }

std::string key_of(const std::string& kind, std::string_view object, const Stack& stack,
                   const std::string& kernel) {
  return kind + '\0' + std::string(object) + '\0' + kernel + '\0' + path_key(stack);
}

Finding part_of(Finding finding, const std::vector<bool>& flags, bool wanted) {
  std::vector<Related> related;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  auto flag = flags.begin();
  for (const Related& path : finding.related) {
    if (is_path(path) && *flag++ != wanted) continue;
    if (related.empty()) finding.stack = path.stack;
    related.push_back(path);
    count += is_path(path) ? path.count : 0;
    bytes += is_path(path) ? path.bytes : 0;
  }
  finding.related = std::move(related);
  resize(finding, count, bytes);
  return finding;
}

}  // namespace

std::vector<Related> causes_of(const Finding& finding, bool all) {
  std::vector<Related> causes;
  std::ranges::copy_if(finding.related, std::back_inserter(causes), is_path);
  if (!causes.empty()) return causes;
  // The set-up that came before a backlog is no cause of it.
  for (const Related& path : finding.related) {
    if (path.role == "enqueued" &&
        (all || causes.empty() || path.count >= causes.front().count / 10))
      causes.push_back(path);
  }
  if (causes.empty()) causes.push_back({"path", finding.count, "", finding.stack});
  causes.front().bytes = finding.bytes;
  return causes;
}

Parts split(Finding finding, const std::vector<bool>& accepted) {
  const auto count = std::count(accepted.begin(), accepted.end(), true);
  if (count == std::ssize(accepted)) return {std::move(finding), {}};
  if (count == 0 || std::ranges::none_of(finding.related, is_path)) return {{}, std::move(finding)};
  return {part_of(finding, accepted, true), part_of(finding, accepted, false)};
}

void AcceptedPaths::add(const Finding& finding, const Related& path) {
  for (const std::string& kernel : path.kernels)
    keys_.insert(key_of(finding.kind, finding.object, path.stack, kernel));
  if (path.kernels.empty()) keys_.insert(key_of(finding.kind, finding.object, path.stack, ""));
}

bool AcceptedPaths::has(const std::string& kind, std::string_view object, const Stack& stack,
                        const std::string& kernel) const {
  return !keys_.empty() && keys_.contains(key_of(kind, object, stack, kernel));
}

}  // namespace clleak
