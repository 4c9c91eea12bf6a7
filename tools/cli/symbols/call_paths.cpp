#include "tools/cli/symbols/call_paths.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <span>

#include "common/text/strings.hpp"
#include "tools/cli/model/rust_names.hpp"
#include "tools/cli/symbols/bindings.hpp"

namespace clleak {
namespace {

// The C library's frames at the foot of a stack, with the executable's _start, tell nothing.
std::span<const ledger::FrameRecord> without_start_up(const Snapshot& snapshot,
                                                      const RawStack& raw) {
  std::span frames(raw.frames);
  const auto in_libc = [&](const ledger::FrameRecord& frame) {
    return is_c_library(last_part_of(snapshot.modules[frame.module].path));
  };
  if (frames.size() > 1 && in_libc(frames[frames.size() - 2]))
    frames = frames.first(frames.size() - 1);
  while (!frames.empty() && in_libc(frames.back())) frames = frames.first(frames.size() - 1);
  return frames;
}

std::filesystem::file_time_type time_of_first_call(const Snapshot& snapshot) {
  const auto age = std::chrono::steady_clock::now().time_since_epoch() -
                   std::chrono::nanoseconds(snapshot.started);
  return std::filesystem::file_time_type::clock::now() - age;
}

}  // namespace

ModuleSymbols& CallPaths::symbols_of(const Module& module) {
  return modules_.try_emplace({module.path, module.build_id}, module, debug_files_).first->second;
}

const PerfMap& CallPaths::perf_map_of(int pid) {
  if (!perf_maps_.contains(pid)) perf_maps_.emplace(pid, PerfMap::of_process(pid));
  return perf_maps_.at(pid);
}

void CallPaths::add_frames(const Module& module, std::uint64_t offset,
                           std::vector<Located>& frames) {
  ModuleSymbols& symbols = symbols_of(module);
  const std::vector<SourceFrame>& sources = symbols.frames_at(offset);
  for (const SourceFrame& source : sources) {
    Frame frame{source.function, source.file, source.line, last_part_of(module.path),
                module.path,     offset,      {}};
    frame.inlined = &source != &sources.back();
    if (frame.line <= 0) frame.build_id = module.build_id;
    tidy_rust_name(frame);
    frames.push_back({std::move(frame), source.identity, symbols.built()});
  }
}

Stack CallPaths::of(const Snapshot& snapshot, ledger::Index stack) {
  const RawStack& raw = snapshot.stacks[stack];
  std::vector<Located> frames;
  for (const ledger::FrameRecord& address : without_start_up(snapshot, raw)) {
    const Module& module = snapshot.modules[address.module];
    // Python's own frames stand in for the interpreter's.
    if (!raw.python_frames.empty() && is_interpreter(last_part_of(module.path))) break;
    if (symbols_of(module).is_loader_or_layer()) continue;
    add_frames(module, address.offset, frames);
    if (Frame& frame = frames.back().frame; frame.is_generated())
      frame.function = perf_map_of(snapshot.process.pid).name_at(address.offset);
  }
  for (const auto& [function, file, line] : raw.python_frames) {
    frames.push_back(
        {{function, file, line, "python", {}, 0, {}}, {}, time_of_first_call(snapshot)});
  }
  return join(frames, raw.call);
}

Stack CallPaths::with_lines(const Stack& saved, const std::string& call) {
  std::vector<Located> frames;
  for (const Frame& frame : saved) {
    if (frame.inlined || debug_files_.find(frame.build_id).empty()) {
      frames.push_back({frame, {}});
      continue;
    }
    const std::size_t first = frames.size();
    add_frames({frame.module_path, frame.build_id}, frame.offset, frames);
    for (Located& located : std::span(frames).subspan(first)) located.frame.wrapper = frame.wrapper;
    frames.back().frame.recursive = frame.recursive;
  }
  return join(frames, call);
}

// Marks the bindings, folds recursion, and reads the source of the frames that are left.
Stack CallPaths::join(std::span<Located> frames, const std::string& call) {
  Stack stack;
  std::map<std::string, std::size_t> index_of_function;
  bool in_bindings = true;
  for (auto& [frame, identity, source_time] : frames) {
    frame.binding = in_bindings = in_bindings && (frame.binding || is_binding(frame, call));
    if (frame.binding) {
      frame.source.clear();
      frame.wrapper = false;
    } else if (!identity.empty()) {
      const auto [first, is_new] = index_of_function.try_emplace(identity, stack.size());
      if (!is_new) {
        stack[first->second].recursive = true;
        // With no symbols, a function that calls itself may have passed for a wrapper.
        for (Frame& outer : std::span(stack).subspan(first->second)) outer.wrapper = false;
        continue;
      }
    }
    if (!frame.binding && source_time)
      frame.source = source_lines_.at(frame.file, frame.line, *source_time);
    stack.push_back(std::move(frame));
  }
  return stack;
}

}  // namespace clleak
