#include "tools/cli/symbols/call_paths.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <span>

#include "common/platform/clock.hpp"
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
  const auto age = std::chrono::nanoseconds(monotonic_nanoseconds() -
                                            static_cast<std::int64_t>(snapshot.started));
  return std::filesystem::file_time_type::clock::now() - age;
}

}  // namespace

ModuleSymbols& CallPaths::symbols_of(const Module& module) {
  std::unique_ptr<ModuleSymbols>& symbols = modules_[{module.path, module.build_id}];
  if (!symbols) symbols = ModuleSymbols::of(module, debug_files_);
  return *symbols;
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

void CallPaths::add_language_frames(const Snapshot& snapshot, const RawStack& raw,
                                    bool python_is_inner, std::vector<Located>& frames) {
  // Either language may embed the other. The layer records Java's frames first.
  std::vector<LanguageFrame> ordered = raw.language_frames;
  std::stable_partition(ordered.begin(), ordered.end(), [&](const LanguageFrame& frame) {
    return frame.is_java() != python_is_inner;
  });
  const auto loaded = time_of_first_call(snapshot);
  for (LanguageFrame& frame : ordered) {
    if (frame.is_native_method()) continue;
    auto read = loaded;
    frame.file = with_slashes(std::move(frame.file));
    if (frame.is_java() && !frame.file.empty()) {
      const auto [source, is_new] = java_sources_.try_emplace(frame.file);
      if (is_new) source->second = find_java_source(frame.file, snapshot.process.command);
      frame.file = source->second.file;
      read = std::min(source->second.compiled.value_or(loaded), loaded);
    }
    const char* language = frame.is_java() ? "java" : "python";
    frames.push_back(
        {{frame.function, frame.file, frame.position.line, language, {}, 0, {}}, {}, read});
  }
}

void CallPaths::mark_relay(const Snapshot& snapshot, ledger::Index index, Stack& stack) {
  Relays& relays = relays_[snapshot.process.id];
  if (std::exchange(relays.stacks, snapshot.stacks.size()) != snapshot.stacks.size()) {
    relays.by_stack = relays_in(
        snapshot, [&](const Module& module) { return symbols_of(module).is_loader_or_layer(); });
  }
  const auto relay = relays.by_stack.find(index);
  if (relay == relays.by_stack.end() || stack.empty()) return;
  const auto start = stack.begin() + static_cast<std::ptrdiff_t>(path_start(stack));
  const auto from = relay->second == Relay::trampoline
                        ? start + 1
                        : std::ranges::find_if(start, stack.end(), &Frame::is_java);
  const auto caller = std::find_if(from, stack.end(), [](const Frame& frame) {
    return runs_tests_or_workers(frame) || !is_binding(frame, "");
  });
  if (caller == stack.end() || runs_tests_or_workers(*caller)) return;
  for (Frame& frame : std::span(start, caller)) frame.wrapper = true;
}

Stack CallPaths::of(const Snapshot& snapshot, ledger::Index stack) {
  Stack joined = of(snapshot, snapshot.stacks[stack]);
  mark_relay(snapshot, stack, joined);
  return joined;
}

Stack CallPaths::of(const Snapshot& snapshot, const RawStack& raw) {
  const bool has_java = std::ranges::any_of(raw.language_frames, &LanguageFrame::is_java);
  bool reaches_python = false;
  std::vector<Located> frames;
  for (const ledger::FrameRecord& address : without_start_up(snapshot, raw)) {
    const Module& module = snapshot.modules[address.module];
    // A language's own frames stand in for those of the code that runs it.
    const std::string name = last_part_of(module.path);
    if (has_java && is_native_half_of_java_binding(name)) break;
    reaches_python = !raw.language_frames.empty() && is_interpreter(name);
    if (reaches_python) break;
    if (symbols_of(module).is_loader_or_layer()) continue;
    add_frames(module, address.offset, frames);
    if (Frame& frame = frames.back().frame; frame.is_generated())
      frame.function = perf_map_of(snapshot.process.pid).name_at(address.offset);
  }
  while (frames.size() > 1 && is_linked_start_up_code(frames.back().frame)) frames.pop_back();
  add_language_frames(snapshot, raw, reaches_python, frames);
  // What starts a Java program or thread tells nothing, and differs between JDKs.
  while (frames.size() > 1 && frames.back().frame.is_java() && is_binding(frames.back().frame, ""))
    frames.pop_back();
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
  while (frames.size() > 1 && is_linked_start_up_code(frames.back().frame)) frames.pop_back();
  return join(frames, call);
}

// Marks the bindings, folds recursion, and reads the source of the frames that are left.
Stack CallPaths::join(std::span<Located> frames, const std::string& call) {
  Stack stack;
  std::map<std::string, std::size_t> index_of_function;
  bool in_bindings = true;
  for (auto& [frame, identity, source_time] : frames) {
    frame.library = false;  // a saved frame may now have its source
    if (in_bindings && runs_tests_or_workers(frame)) {
      // No line of the program's made this call. One further out has only started the runner.
      std::erase_if(
          stack, [](const Frame& inner) { return inner.is_python() && binding_of(inner).empty(); });
      break;
    }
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
