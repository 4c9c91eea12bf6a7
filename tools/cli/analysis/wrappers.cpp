#include "tools/cli/analysis/wrappers.hpp"

#include <algorithm>
#include <span>

#include "tools/cli/analysis/patterns.hpp"
#include "tools/cli/symbols/bindings.hpp"

namespace clleak {
namespace {

// A chain of wrappers may have one caller each until the outermost. But two paths that part only
// further out than this, say in main, are two phases of a program, and show no wrapper.
constexpr std::size_t deepest_wrapper = 4;

bool is_python_or_java(const Frame& frame) { return frame.is_python() || frame.is_java(); }

// Their frames are not folded, so a recursion shows there as the same function again.
bool is_recursive(const Stack& stack, std::size_t index) {
  const Frame& frame = stack[index];
  const auto is_same = [&](const Frame& other) {
    return other.function == frame.function && other.file == frame.file;
  };
  return frame.recursive || (is_python_or_java(frame) &&
                             std::ranges::any_of(std::span(stack).subspan(index + 1), is_same));
}

// Whether `caller` only runs other people's code, as exit() runs destructors, a driver runs
// callbacks and a pool runs its workers. There is nothing to change in it, or beyond it.
bool calls_back(const Frame& caller, const Frame& callee) {
  // The JVM has that one name for every method that it has not compiled.
  if (caller.is_generated()) return caller.function.empty() || caller.function == "Interpreter";
  if (is_python_or_java(caller)) return runs_tests_or_workers(caller);
  return is_c_library(caller.module) || is_interpreter(caller.module) ||
         (callee.line > 0 && caller.line == 0 && caller.module != callee.module);
}

}  // namespace

// Stripped code has no functions to fold. But two lines that call each other are a recursion.
bool Wrappers::Node::has_callers_that_call_each_other() const {
  for (const auto& [one, node] : callers) {
    for (const auto& [other, unused] : node.callers) {
      const auto sibling = callers.find(other);
      if (sibling != callers.end() && sibling->second.callers.contains(one)) return true;
    }
  }
  return false;
}

// Their indexes, innermost first.
std::vector<std::size_t> Wrappers::possible_sites(const std::string& call,
                                                  const Stack& stack) const {
  std::vector<std::size_t> sites;
  for (std::size_t index = path_start(stack); index < stack.size(); ++index) {
    const Frame& frame = stack[index];
    if (!sites.empty() && calls_back(frame, stack[sites.back()])) break;
    const auto names_it = [&](const std::string& pattern) {
      return pattern_matches(pattern, frame);
    };
    if (!is_binding(frame, call) && std::ranges::none_of(patterns_, names_it))
      sites.push_back(index);
  }
  return sites;
}

void Wrappers::add_faulty(const std::string& call, const Stack& stack) {
  Node* node = &root_.callers[call];
  for (const std::size_t index : possible_sites(call, stack)) {
    node = &node->callers[location_key(stack[index])];
    node->is_recursive = node->is_recursive || is_recursive(stack, index);
  }
}

void Wrappers::add_free(const std::string& call, const Stack& stack) {
  std::vector<Node*> shared;  // with faulty paths, up to where this one parts from them all
  Node* node = &root_.callers[call];
  for (const std::size_t index : possible_sites(call, stack)) {
    const auto next = node->callers.find(location_key(stack[index]));
    if (next != node->callers.end()) {
      shared.push_back(node = &next->second);
      continue;
    }
    const auto chain = std::span(shared).last(std::min(shared.size(), deepest_wrapper));
    for (auto inner = chain.rbegin(); inner != chain.rend(); ++inner) {
      Node& frame = **inner;
      if (frame.is_wrapper) continue;
      frame.is_recursive = frame.is_recursive || frame.has_callers_that_call_each_other();
      if (frame.is_recursive) break;
      frame.is_wrapper = true;
    }
    return;
  }
}

void Wrappers::add_marked(const std::string& call, const Stack& stack) {
  Node* node = &root_.callers[call];
  for (const std::size_t index : possible_sites(call, stack)) {
    if (!stack[index].is_passed_over()) return;
    node = &node->callers[location_key(stack[index])];
    node->is_wrapper = true;
  }
}

Stack Wrappers::marked(const std::string& call, Stack stack) const {
  const std::vector<std::size_t> sites = possible_sites(call, stack);
  if (sites.empty()) return stack;
  const auto caller_of = [](const Node* node, const std::string& key) -> const Node* {
    const auto found = node->callers.find(key);
    return found != node->callers.end() ? &found->second : nullptr;
  };
  std::size_t site = 0;
  for (const Node* node = caller_of(&root_, call); node != nullptr && site + 1 < sites.size();
       ++site) {
    node = caller_of(node, location_key(stack[sites[site]]));
    if (node == nullptr || !node->is_wrapper) break;
  }
  // An earlier mark may have moved the site onto a frame that a pattern now names.
  const auto first_unmarked =
      std::ranges::lower_bound(sites, std::max(sites[site], site_index(stack)));
  if (first_unmarked == sites.end()) return stack;
  for (std::size_t index = path_start(stack); index < *first_unmarked; ++index)
    stack[index].wrapper = !stack[index].library;
  return stack;
}

}  // namespace clleak
