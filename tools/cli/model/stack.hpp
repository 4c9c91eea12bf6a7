#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace clleak {

struct Frame {
  std::string function;  // each is empty, or 0, if unknown
  std::string file;
  int line = 0;
  std::string module;
  std::string module_path;
  std::uint64_t offset = 0;
  std::string source;  // the text of the line; not in a binding
  bool inlined = false;
  bool recursive = false;  // further frames of this function were folded into this one
  bool binding = false;    // between the call site and OpenCL

  // NOLINTNEXTLINE(modernize-use-nullptr,readability-implicit-bool-conversion): misreads <=>
  std::strong_ordering operator<=>(const Frame&) const = default;
};

using Stack = std::vector<Frame>;  // innermost first

// The index of the call site: the first frame outside the bindings, or 0 if there is none.
std::size_t site_index(const Stack& stack);

// The same for one source location in every process, wherever its module was loaded. Copies of a
// line, as from inlining or unrolling, are one location.
std::string location_key(const Frame& frame);
// Of the call site alone, and of the site with all its callers.
std::string site_key(const Stack& stack);
std::string path_key(const Stack& stack);

// At most `frames` frames. Those of the bindings are cut first, so the call site always stays.
Stack shortened(const Stack& stack, std::size_t frames);

}  // namespace clleak
