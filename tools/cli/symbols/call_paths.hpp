#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tools/cli/model/stack.hpp"
#include "tools/cli/read/snapshot.hpp"
#include "tools/cli/symbols/module_symbols.hpp"
#include "tools/cli/symbols/source_line.hpp"

namespace clleak {

// Turns recorded stacks into the report's. It reads symbols only for the stacks asked for.
class CallPaths {
 public:
  // Has no frames of the loader, of layers or below main, and recursion is folded.
  const Stack& of(const Snapshot& snapshot, ledger::Index stack);

  // Call it before the snapshots go. The symbols stay.
  void forget_stacks() { stacks_.clear(); }

 private:
  struct Located {
    Frame frame;
    std::string identity;  // of its function, if that is known
  };

  std::vector<Located> locate(const Snapshot& snapshot, const RawStack& raw);
  Stack resolve(const Snapshot& snapshot, const RawStack& raw);
  ModuleSymbols& symbols_of(const Module& module);

  std::map<std::pair<std::string, std::string>, ModuleSymbols> modules_;
  std::map<const RawStack*, Stack> stacks_;
  SourceLines source_lines_;
};

}  // namespace clleak
