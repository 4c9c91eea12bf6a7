// The result of an audit. Every output is made from this alone.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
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

inline constexpr std::string_view gap_of_no_context =
    "no process created an OpenCL context, so nothing was checked";

// What an audit has missed. Any gap keeps a run from being clean.
struct Gaps {
  std::vector<std::string> gaps;
  bool lost_records = false;

  void add_loss(std::string gap) {
    gaps.push_back(std::move(gap));
    lost_records = true;
  }
  bool operator==(const Gaps&) const = default;
};

// All but the findings.
struct RunFacts : Gaps {
  std::vector<Process> processes;
  std::optional<Leaks> leaks;  // the option that gave leaks their severity, if that is known
  int num_callers = usual_num_callers;
  std::vector<RuleUse> suppressions;
  std::optional<BaselineUse> baseline;

  // The program of its first process. Empty if that is unknown.
  [[nodiscard]] std::string program_of(const Evidence& evidence) const;
  bool operator==(const RunFacts&) const = default;
};

// A report whose parts are not grouped yet. That goes for those that its baseline knows too.
struct Draft : RunFacts {
  bool audited = false;  // some process created a context
  std::vector<Part> parts;
  std::uint64_t suppressed_without_parts = 0;  // findings that a saved report only counted
};

struct Report : RunFacts {
  Verdict verdict = Verdict::unaudited;
  std::vector<Finding> findings;             // worst first
  std::vector<Finding> absorbed;             // growth and crashes that other findings account for
  std::uint64_t suppressed = 0;              // whole findings
  std::vector<Finding> suppressed_findings;  // those, and the suppressed paths of others

  // Whether that is its verdict, or would be if no process had crashed.
  [[nodiscard]] bool is_unaudited() const;
  // Each list of findings that its processes had, whether they were accepted or not.
  std::map<Disposition, std::vector<Finding>*> lists();
  bool operator==(const Report&) const = default;
};

bool fails_the_run(Severity severity, FailOn fail_on);

// clleak's own part of the exit status: the program's status, if not 0, comes before it.
int exit_status(const Report& report, const Options& options);

}  // namespace clleak
