#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/options/options.hpp"

namespace clleak {

struct CommandLine {
  enum class Action {
    run,
    report,
    diff,
    top,
    doctor,
    explain,
    print_layer,
    print_stand_in,
    print_text
  };

  Action action = Action::run;
  Options options;
  std::set<std::string> given;        // the options that are on the command line itself, by name
  std::vector<std::string> operands;  // the program and its arguments, or what to report on
  std::string text;                   // the help or the version
  std::optional<int> no_ledger;       // from a layer that has no ledger: its errno value
  // From a layer that reports for itself: when it started, in nanoseconds since 1970.
  std::optional<std::int64_t> running_since;
};

// `variable` is CLLEAK_OPTIONS; the arguments override it. Throws std::invalid_argument.
CommandLine parse_command_line(std::vector<std::string> arguments, const std::string& variable);

}  // namespace clleak
