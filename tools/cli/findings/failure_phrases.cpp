#include "tools/cli/findings/failure_phrases.hpp"

#include <fmt/format.h>

#include <set>

#include "common/ledger/failure_words.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak {

std::string failure_of(const Finding& finding) {
  return failure_text(listed(finding.calls), finding.figure(Figure::requested_bytes),
                      finding.error()) +
         (finding.count > 1 ? " (" + counted(finding.count, "time") + ")" : "");
}

std::string failure_and_place(const Related& path) {
  return failure_text(path.call, 0, path.error) +
         (path.stack.empty() ? "" : " in " + name_and_place(path.stack[site_index(path.stack)]));
}

void add_details_of_failure(const Finding& finding, std::vector<Detail>& details) {
  if (finding.has(Figure::device_memory)) {
    details.push_back(
        {Label::memory, fmt::format("the device{} has {} in all, and allows {} in one allocation",
                                    finding.device.empty() ? "" : " (" + finding.device + ")",
                                    byte_size(finding.figure(Figure::device_memory)),
                                    byte_size(finding.figure(Figure::largest_allocation)))});
    if (finding.figure(Figure::largest_granted) > finding.figure(Figure::largest_allocation))
      details.back().text +=
          ", though it has granted " + byte_size(finding.figure(Figure::largest_granted));
  }
  std::set<std::string> others;
  for (const Related* path : finding.with_role(Role::path)) others.insert(path->error);
  others.erase(finding.error());
  if (!others.empty())
    details.push_back(
        {Label::call, "it also failed with " + listed({others.begin(), others.end()})});
}

bool is_above_largest_allocation(const Finding& finding) {
  // Some drivers grant more than what they call their largest allocation.
  const bool is_hard_limit =
      finding.figure(Figure::largest_granted) <= finding.figure(Figure::largest_allocation) ||
      finding.error() == "CL_INVALID_BUFFER_SIZE";
  return finding.has(Figure::largest_allocation) && is_hard_limit &&
         finding.figure(Figure::requested_bytes) > finding.figure(Figure::largest_allocation);
}

std::string above_largest_allocation(const Finding& finding) {
  return "above the device's largest allocation, which is " +
         byte_size(finding.figure(Figure::largest_allocation));
}

void explain_error_path(const Finding& finding, Explanation& words) {
  const std::vector<const Related*> failures = finding.with_role(Role::failed);
  if (failures.empty()) return;
  words.details.insert(words.details.begin(),
                       {Label::cause, "The clean-up seems to have been skipped after " +
                                          failure_and_place(*failures.front()) + "."});
  if (finding.kind != Kind::leak || !finding.is_left_by_failure()) return;
  words.advice = fmt::format(
      "Mend the failed {}, and let its error path run the clean-up too: it seems to return early.",
      failures.front()->call);
}

}  // namespace clleak
