#include "tools/cli/platform/windows/symbols/pdb_lines.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "common/platform/windows/win32.hpp"

// It must follow windows.h.
#include <dbghelp.h>

// MinGW's header lacks these.
extern "C" {
DWORD WINAPI SymAddrIncludeInlineTrace(HANDLE, DWORD64);
BOOL WINAPI SymQueryInlineTrace(HANDLE, DWORD64, DWORD, DWORD64, DWORD64, DWORD*, DWORD*);
BOOL WINAPI SymFromInlineContextW(HANDLE, DWORD64, ULONG, DWORD64*, SYMBOL_INFOW*);
BOOL WINAPI SymGetLineFromInlineContextW(HANDLE, DWORD64, ULONG, DWORD64, DWORD*,
                                         IMAGEHLP_LINEW64*);
}

namespace clleak {
namespace {

// Each file has a session to itself, so any place will do.
constexpr DWORD64 place_of_image = 0x10000000;

struct Symbol {
  Symbol() {
    info.SizeOfStruct = sizeof info;
    info.MaxNameLen = MAX_SYM_NAME;
    line.SizeOfStruct = sizeof line;
  }

  [[nodiscard]] SourceFrame frame() const {
    SourceFrame frame;
    frame.function = undecorated_name(narrow(&info.Name[0]));
    // Microsoft's compiler marks the code that belongs to no line with numbers from 0xf00f00 up.
    if (line.FileName != nullptr && line.LineNumber != 0 && line.LineNumber < 0xf00f00) {
      frame.file = std::filesystem::path(line.FileName).lexically_normal().generic_string();
      frame.line = static_cast<int>(line.LineNumber);
    }
    return frame;
  }

  SYMBOL_INFOW info{};
  std::array<wchar_t, MAX_SYM_NAME + 1> rest_of_name{};
  IMAGEHLP_LINEW64 line{};
};

}  // namespace

std::string undecorated_name(const std::string& symbol) {
  std::string name = symbol;
  if (std::array<char, MAX_SYM_NAME> plain{};
      symbol.starts_with('?') &&
      ::UnDecorateSymbolName(symbol.c_str(), plain.data(), plain.size(), UNDNAME_NAME_ONLY) != 0)
    name = plain.data();
  for (const std::string_view noise : {"`anonymous namespace'::", "`anonymous-namespace'::"}) {
    for (auto at = name.find(noise); at != std::string::npos; at = name.find(noise, at))
      name.erase(at, noise.size());
  }
  return name;
}

PdbLines::PdbLines(const std::string& file, const std::string& folder) {
  ::SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_FAIL_CRITICAL_ERRORS |
                  SYMOPT_NO_PROMPTS | SYMOPT_IGNORE_NT_SYMPATH);
  const std::string folders =
      file.substr(0, file.rfind('/')) + (folder.empty() ? "" : ";" + folder);
  if (::SymInitializeW(this, native_path(folders).c_str(), FALSE) == FALSE) return;
  // A PDB file does not say how large its image is.
  const DWORD size = file.ends_with(".pdb") ? 1U << 30U : 0;
  IMAGEHLP_MODULEW64 module{};
  module.SizeOfStruct = sizeof module;
  // With no PDB file it would give the nearest export, which is usually some other function.
  is_found_ = ::SymLoadModuleExW(this, nullptr, native_path(file).c_str(), nullptr, place_of_image,
                                 size, nullptr, 0) != 0 &&
              ::SymGetModuleInfoW64(this, place_of_image, &module) != FALSE &&
              module.SymType == SymPdb;
}

PdbLines::~PdbLines() { ::SymCleanup(this); }

std::vector<SourceFrame> PdbLines::frames_at(std::uint64_t offset) {
  if (!is_found_) return {};
  const DWORD64 address = place_of_image + offset;
  DWORD64 into_function = 0;
  DWORD into_line = 0;
  std::vector<SourceFrame> frames;
  DWORD context = 0;
  DWORD index = 0;
  const DWORD inlined = ::SymAddrIncludeInlineTrace(this, address);
  if (inlined > 0 &&
      ::SymQueryInlineTrace(this, address, 0, address, address, &context, &index) != FALSE) {
    for (const DWORD end = context + inlined; context < end; ++context) {
      Symbol symbol;
      if (::SymFromInlineContextW(this, address, context, &into_function, &symbol.info) == FALSE)
        break;
      ::SymGetLineFromInlineContextW(this, address, context, 0, &into_line, &symbol.line);
      frames.push_back(symbol.frame());
    }
  }
  Symbol symbol;
  if (::SymFromAddrW(this, address, &into_function, &symbol.info) == FALSE) return {};
  ::SymGetLineFromAddrW64(this, address, &into_line, &symbol.line);
  frames.push_back(symbol.frame());
  // Overloads share a name, so a function goes by its place. A copy that is inlined into it has
  // none.
  for (SourceFrame& frame : frames) {
    if (frame.function == frames.back().function)
      frame.identity = fmt::format("{} {:x}", frame.function, symbol.info.Address);
  }
  return frames;
}

}  // namespace clleak
