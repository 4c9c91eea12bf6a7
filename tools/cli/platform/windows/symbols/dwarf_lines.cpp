#include "tools/cli/platform/windows/symbols/dwarf_lines.hpp"

#include <backtrace.h>
#include <fcntl.h>
#include <io.h>

#include <filesystem>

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

}  // namespace

DwarfLines::DwarfLines(std::string path)
    : path_(std::move(path)),
      preferred_base_(ImageFile(path_).image().preferred_base()),
      state_(backtrace_create_state(path_.c_str(), 0, ignore_error, nullptr)) {}

std::vector<SourceFrame> DwarfLines::frames_at(std::uint64_t offset) {
  std::vector<SourceFrame> frames;
  std::string symbol;
  if (state_ != nullptr) {
    backtrace_pcinfo(state_, preferred_base_ + offset, add_frame, ignore_error, &frames);
    backtrace_syminfo(state_, preferred_base_ + offset, note_symbol, ignore_error, &symbol);
  }
  if (frames.empty()) frames.emplace_back();

  // DWARF gives only the last part of the name of a function that is local to its file. The symbol
  // has all of it, but only the function that was not inlined has one.
  const std::string outer_name = frames.back().function;
  for (SourceFrame& frame : frames) {
    const bool is_local = !frame.function.starts_with("_Z");
    const bool is_outer = &frame == &frames.back() ||
                          (frame.function == outer_name && !outer_name.starts_with("operator"));
    if (is_local && !is_outer) continue;  // a bare name may have namesakes, so it gets no identity
    if (is_local && !symbol.empty()) frame.function = symbol;
    // A suffix names a compiler's copy.
    if (!frame.function.empty())
      frame.identity = frame.function.substr(0, frame.function.find('.')) + " " + frame.file;
    frame.function = readable_name(frame.function);
    if (is_local) frame.function = with_plain_lambda(frame.function);
  }
  return frames;
}

}  // namespace clleak
