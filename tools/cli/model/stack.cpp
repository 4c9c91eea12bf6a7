#include "tools/cli/model/stack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace clleak {

std::size_t site_index(const Stack& stack) {
  const auto site = std::ranges::find(stack, false, &Frame::binding);
  return site != stack.end() ? static_cast<std::size_t>(site - stack.begin()) : 0;
}

std::string location_key(const Frame& frame) {
  return frame.line > 0 ? fmt::format("{}:{:09}", frame.file, frame.line)
                        : fmt::format("{}+{:016x}", frame.module_path, frame.offset);
}

std::string site_key(const Stack& stack) {
  return stack.empty() ? "" : location_key(stack[site_index(stack)]);
}

std::string path_key(const Stack& stack) {
  std::string key;
  for (const Frame& frame : std::span(stack).subspan(site_index(stack)))
    key += location_key(frame) + '\0';
  return key;
}

Stack shortened(const Stack& stack, std::size_t frames) {
  if (stack.size() <= frames) return stack;
  const auto first = stack.begin() + static_cast<std::ptrdiff_t>(
                                         std::min(site_index(stack), stack.size() - frames));
  return {first, first + static_cast<std::ptrdiff_t>(frames)};
}

}  // namespace clleak
