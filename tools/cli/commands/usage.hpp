// What --help, the man page, the completion and docs/options.md say beside the option table.
#pragma once

#include <array>
#include <string_view>

namespace clleak {

struct UsageRow {
  std::string_view form;
  std::string_view help;
};

inline constexpr std::string_view purpose =
    "finds OpenCL leaks, misuse and the causes of growing memory, and names their lines";

inline constexpr std::array ways_to_run = {
    UsageRow{"clleak [options] [--] program [args...]", "run it, then report on stderr"},
    UsageRow{"OPENCL_LAYERS=$(clleak --print-layer) program",
             "the same report, from the layer alone"},
    UsageRow{"clleak report [options] FILE|PID...", "show or merge reports and processes"},
    UsageRow{"clleak diff [options] OLD.json NEW.json", "what is new, grown and fixed"},
    UsageRow{"clleak top [options] [PID]", "watch audited processes"},
    UsageRow{"clleak doctor [options] [PROGRAM]", "check the loader, drivers and layer"},
    UsageRow{"clleak explain [KIND]", "show a kind of finding, with an example"},
};

// In the order of CommandLine::Action, after `run`.
inline constexpr std::array<std::string_view, 5> subcommands = {"report", "diff", "top", "doctor",
                                                                "explain"};

inline constexpr std::array other_options = {
    UsageRow{"--print-layer", "print the layer's path"},
    UsageRow{"--print-stand-in", "print the folder of the stand-in loader"},
    UsageRow{"--version", "print the version"},
    UsageRow{"--help", "print this help; also -h"},
};

inline constexpr std::array exit_statuses = {
    UsageRow{"126, 127", "the program could not be run, or was not found"},
    UsageRow{"the program's own", "if it is not 0; 128 + the signal if it was killed"},
    UsageRow{"23", "there are findings at or above --fail-on"},
    UsageRow{"125", "clleak failed, audited nothing or lost records"},
    UsageRow{"0", "none of these"},
};

}  // namespace clleak
