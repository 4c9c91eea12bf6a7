#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "common/options/options.hpp"
#include "tools/cli/analysis/wrappers.hpp"
#include "tools/cli/model/finding.hpp"
#include "tools/cli/read/snapshot.hpp"
#include "tools/cli/symbols/call_paths.hpp"

namespace clleak {

// Where one call path stands with one kind of finding. A path is free if it made the same OpenCL
// call without the fault, though a kind may ask for more.
//
// Every call that creates, retains, releases or enqueues has its stack recorded. A call such as
// clSetKernelArg has one only when it is bad. No path is then known to be free, so only --wrapper
// can name its wrappers.
enum class Standing { faulty, free, unknown };

inline Standing faulty_if(bool has_finding) {
  return has_finding ? Standing::faulty : Standing::free;
}

using StackOfProcess = std::pair<std::size_t, ledger::Index>;

// What the rules of the findings look at.
class Audit {
 public:
  using Judge = std::function<Standing(std::size_t process, ledger::Index stack)>;

  Audit(std::span<const Snapshot> all, const Options& settings, CallPaths& paths);

  // The wrappers in it are those of --wrapper, and those that `past_wrappers` has found.
  [[nodiscard]] const Stack& stack(std::size_t process, ledger::Index index) const;
  // For a stack of the heap's. Its wrappers are those of --wrapper.
  [[nodiscard]] Stack stack_of(std::size_t process, const RawStack& raw) const;

  void for_each_stack(const std::function<void(std::size_t process, ledger::Index)>& visit) const;

  // The same audit for one kind of finding, with the wrappers that its evidence shows. If no path
  // is faulty, it reads no symbols.
  [[nodiscard]] Audit past_wrappers(const Judge& judge) const;
  // For a finding that every other path is free of.
  [[nodiscard]] Audit past_wrappers(const std::set<StackOfProcess>& faulty) const;

  // The same audit, with the user's line as the site wherever that was in a library. A rule with a
  // threshold must not use it: what one library call holds may be spread over many such lines.
  [[nodiscard]] Audit with_users_lines() const;

  // Moves the sites of one kind's parts past the wrappers that they and the free stacks show.
  void mark_wrappers(std::vector<Part>& parts, bool (*is_free)(const ledger::StackRecord&)) const;

  std::span<const Snapshot> snapshots;  // in the order of Report::processes
  const Options& options;

 private:
  void add_free(std::size_t process, ledger::Index index, Wrappers& wrappers) const;

  CallPaths& paths_;
  Wrappers wrappers_;
  bool passes_libraries_ = false;
  mutable std::map<StackOfProcess, Stack> marked_;
};

}  // namespace clleak
