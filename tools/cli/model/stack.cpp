#include "tools/cli/model/stack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace clleak {
namespace {

// What all copies of a function have alike. It has no template arguments.
std::string bare_name(std::string_view function) {
  std::string name;
  int depth = 0;
  for (const char letter : function) {
    if (letter == '<' && !name.empty()) ++depth;
    if (depth == 0) name += letter;
    if (letter == '>' && depth > 0) --depth;
  }
  return name;
}

}  // namespace

std::size_t path_start(const Stack& stack) {
  const auto start = std::ranges::find(stack, false, &Frame::binding);
  return start != stack.end() ? static_cast<std::size_t>(start - stack.begin()) : 0;
}

std::size_t site_index(const Stack& stack) {
  const auto site = std::ranges::find(stack, false, &Frame::is_passed_over);
  return site != stack.end() ? static_cast<std::size_t>(site - stack.begin()) : path_start(stack);
}

bool has_wrapper(const Stack& stack) { return site_index(stack) != path_start(stack); }

std::string location_key(const Frame& frame) {
  if (frame.line > 0)
    return fmt::format("{}:{:09} {}", frame.file, frame.line, bare_name(frame.function));
  // A JIT compiler puts a function at another address each time that it compiles it.
  if ((frame.is_generated() || frame.is_java()) && !frame.function.empty()) return frame.function;
  return fmt::format("{}+{:016x}", frame.module_path, frame.offset);
}

std::string site_key(const Stack& stack) {
  return stack.empty() ? "" : location_key(stack[site_index(stack)]);
}

std::string path_key(const Stack& stack) { return key_from(stack, path_start(stack)); }

std::string key_from(const Stack& stack, std::size_t first) {
  std::string key;
  for (const Frame& frame : std::span(stack).subspan(std::min(first, stack.size())))
    key += location_key(frame) + '\0';
  return key;
}

std::size_t shared_callers(std::span<const Frame> one, std::span<const Frame> other) {
  const auto is_same = [](const Frame& a, const Frame& b) {
    return location_key(a) == location_key(b);
  };
  return static_cast<std::size_t>(
      std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend(), is_same).first -
      one.rbegin());
}

Stack shortened(const Stack& stack, std::size_t frames) {
  if (stack.size() <= frames) return stack;
  const auto first = stack.begin() + static_cast<std::ptrdiff_t>(
                                         std::min(site_index(stack), stack.size() - frames));
  return {first, first + static_cast<std::ptrdiff_t>(frames)};
}

}  // namespace clleak
