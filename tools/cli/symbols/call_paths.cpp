#include "tools/cli/symbols/call_paths.hpp"

#include <algorithm>
#include <chrono>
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
  const bool is_standard = is_c_library(frame.module) || frame.function.starts_with("std::") ||
                           frame.function.starts_with("__gnu_cxx::") ||
                           frame.file.find("/include/c++/") != std::string::npos;
  const bool is_pyopencl =
      frame.module.starts_with("_cl.cpython-") || frame.module.starts_with("_cl.abi3") ||
      frame.file.find("-packages/pyopencl/") != std::string::npos ||
      frame.file.find("-packages/pytools/") != std::string::npos ||
      frame.file.starts_with("<pyopencl ") || frame.file.starts_with("<generated code") ||
      frame.file.starts_with("<generated: '");
  const bool is_stub =
      !call.empty() && frame.function == call;  // a loader linked in, or a dlsym shim
  return is_clhpp || is_standard || is_pyopencl || is_stub || is_opencl_binding(frame.function);
}

// The C library's frames at the foot of a stack, with the executable's _start, tell nothing.
std::span<const ledger::FrameRecord> without_start_up(const Snapshot& snapshot,
                                                      const RawStack& raw) {
  std::span frames(raw.frames);
  const auto in_libc = [&](const ledger::FrameRecord& frame) {
    return is_c_library(file_name(snapshot.modules[frame.module].path));
  };
  if (frames.size() > 1 && in_libc(frames[frames.size() - 2]))
    frames = frames.first(frames.size() - 1);
  while (!frames.empty() && in_libc(frames.back())) frames = frames.first(frames.size() - 1);
  return frames;
}

bool is_interpreter(const Module& module) {
  const std::string name = file_name(module.path);
  return name.starts_with("python") || name.starts_with("libpython") ||
         name.starts_with("_ctypes.") || name.starts_with("libffi.");
}

// When the frame's source was compiled or, for Python, at the latest loaded.
std::filesystem::file_time_type time_of_source(const Snapshot& snapshot, const Frame& frame) {
  std::error_code ignored;
  if (!frame.module_path.empty())
    return std::filesystem::last_write_time(frame.module_path, ignored);
  const auto age = std::chrono::steady_clock::now().time_since_epoch() -
                   std::chrono::nanoseconds(snapshot.started);
  return std::filesystem::file_time_type::clock::now() - age;
}

}  // namespace

const Stack& CallPaths::of(const Snapshot& snapshot, ledger::Index stack) {
  const RawStack& raw = snapshot.stacks[stack];
  const auto [entry, is_new] = stacks_.try_emplace(&raw);
  if (is_new) entry->second = resolve(snapshot, raw);
  return entry->second;
}

ModuleSymbols& CallPaths::symbols_of(const Module& module) {
  return modules_.try_emplace({module.path, module.build_id}, module).first->second;
}

// Python's own frames stand in for the interpreter's.
std::vector<CallPaths::Located> CallPaths::locate(const Snapshot& snapshot, const RawStack& raw) {
  std::vector<Located> frames;
  for (const ledger::FrameRecord& address : without_start_up(snapshot, raw)) {
    const Module& module = snapshot.modules[address.module];
    if (!raw.python_frames.empty() && is_interpreter(module)) break;
    ModuleSymbols& symbols = symbols_of(module);
    if (symbols.is_loader_or_layer()) continue;

    const std::vector<SourceFrame>& sources = symbols.frames_at(address.offset);
    for (const SourceFrame& source : sources) {
      Frame frame{source.function, source.file,    source.line, file_name(module.path),
                  module.path,     address.offset, {}};
      frame.inlined = &source != &sources.back();
      frames.push_back({std::move(frame), source.identity});
    }
  }
  for (const auto& [function, file, line] : raw.python_frames) {
    frames.push_back({{function, file, line, "python", {}, 0, {}}, {}});
  }
  return frames;
}

Stack CallPaths::resolve(const Snapshot& snapshot, const RawStack& raw) {
  Stack stack;
  std::map<std::string, std::size_t> index_of_function;
  bool before_site = true;
  for (auto& [frame, identity] : locate(snapshot, raw)) {
    frame.binding = before_site && is_binding(frame, raw.call);
    if (!frame.binding && !identity.empty()) {
      const auto [first, is_new] = index_of_function.try_emplace(identity, stack.size());
      if (!is_new) {
        stack[first->second].recursive = true;
        continue;
      }
    }
    before_site = frame.binding;
    if (!frame.binding && frame.line > 0)
      frame.source = source_lines_.at(frame.file, frame.line, time_of_source(snapshot, frame));
    stack.push_back(std::move(frame));
  }
  return stack;
}

}  // namespace clleak
