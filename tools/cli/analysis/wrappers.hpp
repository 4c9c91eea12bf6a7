// Finds the line to change when a program calls OpenCL through functions of its own. That line is
// the site: the first frame that is neither a binding nor a wrapper.
//
// Say that load_table, per_frame and draw all call safe_buffer, and the first two leak. Since draw
// does not, the fault is not in safe_buffer: that is a wrapper, and each of the two is a site. If
// all three leaked, safe_buffer would be the site, since it may leak by itself.
//
// The site never moves past a recursive function, nor into code that only calls back. A function
// that leaks only for some arguments looks like a wrapper too, so the report still lists the
// wrappers.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tools/cli/model/stack.hpp"

namespace clleak {

// Each `call` is the OpenCL function that the stack leads to.
class Wrappers {
 public:
  // The patterns are those of --wrapper.
  explicit Wrappers(std::vector<std::string> patterns = {}) : patterns_(std::move(patterns)) {}

  // Give it every path that has the finding, and then those that are free of it.
  void add_faulty(const std::string& call, const Stack& stack);
  void add_free(const std::string& call, const Stack& stack);
  [[nodiscard]] bool has_faulty(const std::string& call) const {
    return root_.callers.contains(call);
  }
  // Takes over what another run has found. The stack has its marks from there.
  void add_marked(const std::string& call, const Stack& stack);

  // The stack with its wrappers marked. Marks that it has already stay.
  [[nodiscard]] Stack marked(const std::string& call, Stack stack) const;

 private:
  // The faulty paths form a tree that branches towards the callers. A node is one line on the way.
  struct Node {
    bool is_wrapper = false;
    bool is_recursive = false;
    std::map<std::string, Node> callers;

    [[nodiscard]] bool has_callers_that_call_each_other() const;
  };

  [[nodiscard]] std::vector<std::size_t> possible_sites(const std::string& call,
                                                        const Stack& stack) const;

  std::vector<std::string> patterns_;
  Node root_;  // its branches are the OpenCL functions
};

}  // namespace clleak
