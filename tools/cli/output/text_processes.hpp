// The start of the text report: how each process ended, its peak, and what a running one has.
#pragma once

#include <string>

#include "tools/cli/model/report.hpp"
#include "tools/cli/output/painter.hpp"

namespace clleak {

std::string describe_processes(const Report& report, const Options& options,
                               const Painter& painter);

}  // namespace clleak
