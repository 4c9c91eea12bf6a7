#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/cli/model/stack.hpp"
#include "tools/cli/read/snapshot.hpp"
#include "tools/cli/symbols/java_sources.hpp"
#include "tools/cli/symbols/module_symbols.hpp"
#include "tools/cli/symbols/perf_map.hpp"
#include "tools/cli/symbols/relays.hpp"
#include "tools/cli/symbols/source_line.hpp"

namespace clleak {

// Turns recorded stacks into the report's. It reads symbols only for the stacks asked for.
class CallPaths {
 public:
  explicit CallPaths(DebugFiles debug_files) : debug_files_(std::move(debug_files)) {}

  // Has no frames of the loader, of layers or below main, and recursion is folded.
  Stack of(const Snapshot& snapshot, ledger::Index stack);
  // Likewise for one that is not among the snapshot's own, such as that of an allocation.
  Stack of(const Snapshot& snapshot, const RawStack& raw);

  // A stack from a saved report, with lines for the frames whose debug files are now at hand.
  Stack with_lines(const Stack& saved, const std::string& call);

  // A running process goes on adding to its map.
  void forget_perf_maps() { perf_maps_.clear(); }

 private:
  struct Located {
    Frame frame;
    std::string identity;  // of its function, if that is known
    // When its source was compiled or loaded. A frame from a saved report has its text already.
    std::optional<std::filesystem::file_time_type> source_time{};
  };

  // For as long as the process has that many stacks.
  struct Relays {
    std::size_t stacks = 0;
    std::map<ledger::Index, Relay> by_stack;
  };

  void add_language_frames(const Snapshot& snapshot, const RawStack& raw, bool python_is_inner,
                           std::vector<Located>& frames);
  void mark_relay(const Snapshot& snapshot, ledger::Index index, Stack& stack);
  void add_frames(const Module& module, std::uint64_t offset, std::vector<Located>& frames);
  Stack join(std::span<Located> frames, const std::string& call);
  ModuleSymbols& symbols_of(const Module& module);
  const PerfMap& perf_map_of(int pid);

  DebugFiles debug_files_;
  std::map<std::pair<std::string, std::string>, std::unique_ptr<ModuleSymbols>> modules_;
  std::map<int, PerfMap> perf_maps_;
  std::map<std::string, Relays> relays_;  // by the id of the process
  std::map<std::string, JavaSource> java_sources_;
  SourceLines source_lines_;
};

}  // namespace clleak
