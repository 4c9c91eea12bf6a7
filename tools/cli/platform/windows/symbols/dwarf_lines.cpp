#include "tools/cli/platform/windows/symbols/dwarf_lines.hpp"

#include <backtrace.h>
#include <fcntl.h>
#include <io.h>

#include <filesystem>

#include "common/text/strings.hpp"
#include "tools/cli/platform/windows/symbols/image_file.hpp"
#include "tools/cli/symbols/function_names.hpp"

// These take the place of the library's own, which open only the names that the code page can
// spell.
extern "C" int backtrace_open(const char* path, backtrace_error_callback /*on_error*/,
                              void* /*data*/, int* does_not_exist) {
  if (does_not_exist != nullptr) *does_not_exist = 0;  // or it would try this executable instead
  return ::_wopen(clleak::native_path(path).c_str(), _O_RDONLY | _O_BINARY | _O_NOINHERIT);
}

extern "C" int backtrace_close(int file, backtrace_error_callback /*on_error*/, void* /*data*/) {
  return ::_close(file) == 0 ? 1 : 0;
}

namespace clleak {
namespace {

// A frame that lacks its name or its line says as much.
void ignore_error(void* /*data*/, const char* /*message*/, int /*error*/) {}

// The function is still a symbol, or a bare name.
int add_frame(void* frames, std::uintptr_t /*address*/, const char* file, int line,
              const char* function) {
  static_cast<std::vector<SourceFrame>*>(frames)->push_back(
      {function != nullptr ? function : "",
       std::filesystem::path(with_slashes(file != nullptr ? file : ""))
           .lexically_normal()
           .generic_string(),
       line,
       {}});
  return 0;
}

void note_symbol(void* symbol, std::uintptr_t /*address*/, const char* name,
                 std::uintptr_t /*start*/, std::uintptr_t /*size*/) {
  if (name != nullptr) *static_cast<std::string*>(symbol) = name;
}

// A suffix names a compiler's copy.
std::string without_suffix(const std::string& symbol) { return symbol.substr(0, symbol.find('.')); }

// It is spelt as on Linux, so that a baseline serves on both: there the arguments of a template are
// DWARF's, and not the symbol's.
std::string name_of_local(const std::string& symbol, const std::string& bare_name) {
  const std::string name = with_plain_lambda(readable_name(symbol));
  const std::size_t arguments = bare_name.find('<');
  const std::size_t own_part = name.find(bare_name.substr(0, arguments) + '<');
  return arguments != std::string::npos && own_part != std::string::npos
             ? name.substr(0, own_part) + bare_name
             : name;
}

}  // namespace

DwarfLines::DwarfLines(std::string path)
    : path_(std::move(path)),
      preferred_base_(ImageFile(path_).image().preferred_base()),
      state_(backtrace_create_state(path_.c_str(), 0, ignore_error, nullptr)) {}

std::vector<SourceFrame> DwarfLines::raw_frames_at(std::uint64_t offset) const {
  std::vector<SourceFrame> frames;
  if (state_ != nullptr)
    backtrace_pcinfo(state_, preferred_base_ + offset, add_frame, ignore_error, &frames);
  if (frames.empty()) frames.emplace_back();
  return frames;
}

std::string DwarfLines::symbol_at(std::uint64_t offset) const {
  std::string symbol;
  if (state_ != nullptr)
    backtrace_syminfo(state_, preferred_base_ + offset, note_symbol, ignore_error, &symbol);
  return symbol;
}

// A namesake has no code for the frame's line.
std::string DwarfLines::symbol_of_other_copy(const SourceFrame& frame) {
  if (functions_.empty()) {
    const ImageFile file(path_);
    for (const RUNTIME_FUNCTION& entry :
         file.image().directory<RUNTIME_FUNCTION>(IMAGE_DIRECTORY_ENTRY_EXCEPTION))
      functions_.push_back({symbol_at(entry.BeginAddress), entry.BeginAddress, entry.EndAddress});
  }
  const std::string mangled = std::to_string(frame.function.size()) + frame.function;
  for (const auto& [symbol, start, end] : functions_) {
    if (without_suffix(symbol) != frame.function && !contains(symbol, mangled)) continue;
    if (raw_frames_at(start).back().function != frame.function) continue;
    constexpr std::uint32_t shortest_call = 2;
    for (std::uint32_t offset = start; offset < end; offset += shortest_call) {
      const SourceFrame own = raw_frames_at(offset).back();
      if (own.line == frame.line && own.file == frame.file) return symbol;
    }
  }
  return {};
}

// DWARF gives only the last part of the name of a function that is local to its file. Its symbol
// has all of it, but only a copy that was not inlined has one.
std::vector<SourceFrame> DwarfLines::frames_at(std::uint64_t offset) {
  std::vector<SourceFrame> frames = raw_frames_at(offset);
  for (SourceFrame& frame : frames) {
    const bool is_local = !frame.function.starts_with("_Z");
    const bool is_inlined = &frame != &frames.back();
    std::string symbol = frame.function;
    if (is_local) symbol = is_inlined ? symbol_of_other_copy(frame) : symbol_at(offset);
    if (symbol.empty() && is_inlined) continue;  // it may have namesakes, so it gets no identity
    if (symbol.empty()) symbol = frame.function;
    if (!symbol.empty()) frame.identity = without_suffix(symbol) + " " + frame.file;
    frame.function = is_local ? name_of_local(symbol, frame.function) : readable_name(symbol);
  }
  return frames;
}

}  // namespace clleak
