// What the text and the page say of a process: its peak, and what a running one has.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/model/report.hpp"
#include "tools/cli/output/painter.hpp"

namespace clleak {

// It is cut short if it is long, and is not painted.
std::string shown_command(const Process& process);

// The name of its program, with the arguments that tell it from other runs of that in the report.
std::string distinct_name(const Report& report, const Process& process);

// Unless `with_holders` or --verbose is set, the peak has only its total.
std::vector<LabelledRow> rows_of_process(const Report& report, const Process& process,
                                         bool with_holders, const Options& options,
                                         const Painter& painter);

}  // namespace clleak
