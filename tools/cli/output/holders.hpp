// Who holds memory, by line: for the peak, and for what was live when memory ran out.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/cli/model/process.hpp"
#include "tools/cli/output/painter.hpp"

namespace clleak {

struct Holder {
  ObjectTotal objects;
  const Stack* stack = nullptr;  // of its largest path
  bool needs_caller = false;     // the site has other holders, with other callers
};

// The largest first. A site that has several callers is divided among them, since it is often a
// wrapper that no evidence shows.
std::vector<Holder> holders_by_line(std::span<const ObjectsFrom> paths);

// "3 buffers (1.5 GiB) from load at app.cpp:12"
std::string describe(const Holder& holder, const Painter& painter);

}  // namespace clleak
