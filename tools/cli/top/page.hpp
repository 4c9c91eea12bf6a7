// Lays out what is being watched as lines of text, for a terminal or a pipe.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/top/watch.hpp"

namespace clleak {

enum class SortBy { growth, count, bytes };

struct Line {
  enum class Style { plain, heading, process, error, warning, note };

  std::string text;  // printable
  Style style = Style::plain;
  std::string key{};  // set if it can be selected; the same from one page to the next
  const Stack* stack = nullptr;
  std::string advice{};
};

struct PageOptions {
  SortBy sort_by = SortBy::growth;
  std::size_t most_rows = 10;  // of queues, of sites and of findings, for each process
  bool unicode = false;
};

const char* name_of(SortBy sort_by);

// The lines point into `processes`, which it sorts.
std::vector<Line> lay_out(std::vector<LiveProcess>& processes, const PageOptions& options);

// The line's stack from its call site on, with that source line, and its advice.
std::vector<std::string> details_of(const Line& line);

}  // namespace clleak
