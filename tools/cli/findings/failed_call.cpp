// failed-call: a create, build, argument, enqueue or wait failed, and not for lack of memory.
#include <map>
#include <set>
#include <tuple>

#include "tools/cli/evidence/failed_calls.hpp"
#include "tools/cli/findings/failure_phrases.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/launch_phrases.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::failed_call {
namespace {

using CallInProcess = std::tuple<std::size_t, std::string, std::string>;

// A call with a dead or null handle has a finding that says more.
std::set<CallInProcess> calls_with_bad_handles(const Audit& audit) {
  std::set<CallInProcess> calls;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const Snapshot& snapshot = audit.snapshots[process];
    if (snapshot.failures.empty()) continue;
    for (const ledger::MisuseRecord& misuse : snapshot.misuses)
      calls.emplace(process, snapshot.stacks[misuse.stack].call,
                    path_key(audit.stack(process, misuse.stack)));
  }
  return calls;
}

void add_contexts(const Audit& audit, std::size_t process, const ledger::FailureRecord& failure,
                  Part& part) {
  for (const ledger::FailureRecord::InContext& object : failure.mismatch) {
    if (object.context_created == 0) continue;
    const auto add = [&](Role role, ledger::Index stack, ObjectType type) {
      Related path = path_of(audit, role, process, stack, {1, 0});
      path.object = type;
      add_related(part, std::move(path));
    };
    add(Role::created, object.context_created, ObjectType::context);
    if (object.type != ObjectType::context) add(Role::mismatched, object.created, object.type);
    if (object.context_is_released != 0) part.figures[Figure::context_released] = 1;
  }
}

bool names_two_contexts(const Finding& finding) {
  return !finding.outside_launches(Role::created).empty();
}

bool needs_rows(const Finding& finding) {
  return names_two_contexts(finding) || !finding.log.empty() || has_short_argument(finding);
}

std::string advice_for(const Finding& finding) {
  if (is_above_largest_allocation(finding)) return advice_for_too_large;
  if (names_two_contexts(finding))
    return "Give the call objects of one context. A cache of kernels or buffers must be kept for "
           "each context, and end with it.";
  if (!finding.log.empty()) return "Mend what the log names, and check the build's result.";
  const std::map<std::string, const char*> known = {
      {"CL_INVALID_KERNEL_NAME", "Give the name of a kernel that the program's source defines."},
      {"CL_BUILD_PROGRAM_FAILURE",
       "Print the log that clGetProgramBuildInfo gives for CL_PROGRAM_BUILD_LOG."},
      {"CL_INVALID_KERNEL_ARGS", "Set every argument of the kernel before the launch."},
      {"CL_INVALID_WORK_GROUP_SIZE",
       "Choose a local size that divides the global size and is within CL_KERNEL_WORK_GROUP_SIZE, "
       "or pass NULL."}};
  const auto advice = known.find(finding.error());
  return advice != known.end() ? advice->second
                               : "Check the call's arguments, and handle its error on every path.";
}

}  // namespace

std::vector<Part> find(const Audit& whole) {
  const std::set<CallInProcess> bad = calls_with_bad_handles(whole);
  const Audit audit = past_wrappers_of_failures(whole);
  const auto part_for = [&](std::size_t process, const auto& failure) -> std::optional<Part> {
    Part part = part_of(audit, process, failure);
    const Related& path = part.related.front();
    if (failure.is_out_of_memory != 0 || bad.contains({process, path.call, path_key(path.stack)}))
      return {};
    add_contexts(audit, process, failure, part);
    return part;
  };
  return parts_from(audit, &Snapshot::failures, part_for);
}

Explanation explain(const Finding& finding) {
  Explanation words{failure_of(finding), {}, advice_for(finding)};
  if (is_above_largest_allocation(finding))
    words.summary += ": it is " + above_largest_allocation(finding);
  if (finding.calls == std::vector<std::string>{"clCreateKernel"} && !finding.kernels.empty())
    words.summary += ": it asked for " + listed(finding.kernels);
  if (names_two_contexts(finding)) words.summary += ": it names objects of two contexts";
  if (finding.has(Figure::context_released))
    words.details.push_back(
        {Label::cause, "The program had already released one of the two contexts."});
  add_details_of_failure(finding, words.details);
  explain_launches(finding, words);
  return words;
}

const Traits traits = {.is_free = nullptr,
                       .needs_rows = needs_rows,
                       .created = {Label::cause, "one context comes from"}};

}  // namespace clleak::kinds::failed_call
