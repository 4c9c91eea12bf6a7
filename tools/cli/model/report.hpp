// The result of an audit. Every output is made from this alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/options/options.hpp"
#include "tools/cli/model/finding.hpp"
#include "tools/cli/model/process.hpp"

namespace clleak {

inline constexpr int report_format = 1;

enum class Verdict { clean, findings, incomplete, unaudited };
template <>
inline constexpr auto enum_names<Verdict> = name_list("clean", "findings", "incomplete",
                                                      "unaudited");

template <>
inline constexpr auto enum_names<Leaks> = name_list("all", "recurring");

struct RuleUse {
  std::string rule;
  std::string file;
  int line = 0;
  std::uint64_t hits = 0;

  bool operator==(const RuleUse&) const = default;
};

struct BaselineUse {
  std::string file;
  std::vector<Finding> known;  // in this run too; kept so that this report can be the next baseline
  std::vector<Finding> fixed;  // only in the baseline

  bool operator==(const BaselineUse&) const = default;
};

struct Report {
  Verdict verdict = Verdict::unaudited;
  std::vector<std::string> gaps;
  bool lost_records = false;
  std::vector<Process> processes;
  std::vector<Finding> findings;  // worst first
  std::vector<Finding> absorbed;  // growth that a leak at the same site accounts for
  std::optional<Leaks> leaks;     // the option that gave leaks their severity, if that is known
  int num_callers = usual_num_callers;
  std::uint64_t suppressed = 0;              // whole findings
  std::vector<Finding> suppressed_findings;  // those, and the suppressed paths of others
  std::vector<RuleUse> suppressions;
  std::optional<BaselineUse> baseline;

  // Each list of findings that its processes had, whether they were accepted or not.
  std::vector<std::vector<Finding>*> own_findings();

  bool operator==(const Report&) const = default;
};

// The program of the finding's first process. Empty if that is unknown.
std::string program_of(const Finding& finding, const Report& report);

bool fails_the_run(Severity severity, FailOn fail_on);

// clleak's own part of the exit status: the program's status, if not 0, comes before it.
int exit_status(const Report& report, const Options& options);

}  // namespace clleak
