// Who holds memory, by line: for the peak, and for what was live when memory ran out.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/cli/model/process.hpp"
#include "tools/cli/output/painter.hpp"

namespace clleak {

// The objects of one type from one line.
struct Holder {
  struct Caller {
    ObjectTotal objects;
    const Frame* frame = nullptr;  // null if the line has no known caller
  };

  ObjectTotal objects;
  const Stack* stack = nullptr;  // of its largest path
  std::vector<Caller> callers;   // the largest first
  std::vector<LastUse> last_uses;
};

// The largest first.
std::vector<Holder> holders_by_line(std::span<const ObjectsFrom> paths);

// "3 buffers (1.5 GiB) from load at app.cpp:12"
std::string describe(const Holder& holder, const Painter& painter);

// The rows that go beneath that: its callers if it has several, since a line is often a wrapper
// that no evidence shows, and then who used the memory last.
std::vector<std::string> rows_beneath(const Holder& holder, bool verbose, const Painter& painter);

// A row for each line that was the last to use much of those objects.
std::vector<std::string> describe_last_uses(const std::vector<LastUse>& uses,
                                            const ObjectTotal& objects, const Painter& painter);

}  // namespace clleak
