#include "tools/cli/symbols/call_paths.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <span>

#include "tools/cli/symbols/function_names.hpp"

namespace clleak {
namespace {

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

// The standard library counts too: make_shared<cl::Buffer> must not merge all of its callers.
bool is_binding(const Frame& frame, const std::string& call) {
  // By file as well as by name, since at -g1 some functions have no qualified name.
  const bool is_clhpp = frame.file.ends_with("/CL/opencl.hpp") ||
                        frame.file.ends_with("/CL/cl2.hpp") || frame.file.ends_with("/CL/cl.hpp");
  const bool is_standard = frame.function.starts_with("std::") ||
                           frame.function.starts_with("__gnu_cxx::") ||
                           frame.file.find("/include/c++/") != std::string::npos;
  const bool is_pyopencl = frame.module.starts_with("_cl.cpython-");
  const bool is_stub =
      !call.empty() && frame.function == call;  // a loader linked in, or a dlsym shim
  return is_clhpp || is_standard || is_pyopencl || is_stub || is_opencl_binding(frame.function);
}

// The C library's frames at the foot of a stack, with the executable's _start, tell nothing.
std::span<const ledger::FrameRecord> without_start_up(const Snapshot& snapshot,
                                                      const RawStack& raw) {
  std::span frames(raw.frames);
  const auto in_libc = [&](const ledger::FrameRecord& frame) {
    const std::string name = file_name(snapshot.modules[frame.module].path);
    return name.starts_with("libc.so") || name.starts_with("ld-linux");
  };
  if (frames.size() > 1 && in_libc(frames[frames.size() - 2]))
    frames = frames.first(frames.size() - 1);
  while (!frames.empty() && in_libc(frames.back())) frames = frames.first(frames.size() - 1);
  return frames;
}

}  // namespace

std::string place_key(const Frame& frame) {
  return frame.line > 0 ? fmt::format("{}:{:09}", frame.file, frame.line)
                        : fmt::format("{}+{:016x}", frame.module_path, frame.offset);
}

std::string site_key(const Stack& stack) {
  return stack.empty() ? "" : place_key(stack[site_index(stack)]);
}

std::string path_key(const Stack& stack) {
  std::string key;
  for (const Frame& frame : std::span(stack).subspan(site_index(stack)))
    key += place_key(frame) + '\0';
  return key;
}

const Stack& CallPaths::of(const Snapshot& snapshot, ledger::Index stack) {
  const RawStack& raw = snapshot.stacks[stack];
  const auto [entry, is_new] = stacks_.try_emplace(&raw);
  if (is_new) entry->second = resolve(snapshot, raw);
  return entry->second;
}

ModuleSymbols& CallPaths::symbols_of(const Module& module) {
  return modules_.try_emplace({module.path, module.build_id}, module).first->second;
}

Stack CallPaths::resolve(const Snapshot& snapshot, const RawStack& raw) {
  Stack stack;
  std::map<std::string, std::size_t> place_of_function;
  bool before_site = true;
  for (const ledger::FrameRecord& address : without_start_up(snapshot, raw)) {
    const Module& module = snapshot.modules[address.module];
    ModuleSymbols& symbols = symbols_of(module);
    if (symbols.is_loader_or_layer()) continue;

    const std::vector<SourceFrame>& sources = symbols.frames_at(address.offset);
    for (const SourceFrame& source : sources) {
      Frame frame{source.function, source.file,    source.line, file_name(module.path),
                  module.path,     address.offset, {}};
      frame.inlined = &source != &sources.back();
      frame.binding = before_site && is_binding(frame, raw.call);
      if (!frame.binding && !source.identity.empty()) {
        const auto [first, is_new] = place_of_function.try_emplace(source.identity, stack.size());
        if (!is_new) {
          stack[first->second].recursive = true;
          continue;
        }
      }
      if (!frame.binding && std::exchange(before_site, false)) {
        const auto [line, is_new] = source_lines_.try_emplace(place_key(frame));
        if (is_new) line->second = symbols.source_line(frame.file, frame.line);
        frame.source = line->second;
      }
      stack.push_back(std::move(frame));
    }
  }
  return stack;
}

}  // namespace clleak
