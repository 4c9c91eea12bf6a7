#include "tools/cli/symbols/module_symbols.hpp"

#include <elfutils/libdwfl.h>
#include <gelf.h>

#include <filesystem>

#include "common/platform/processes.hpp"
#include "tools/cli/symbols/dwarf_index.hpp"
#include "tools/cli/symbols/elf_file.hpp"
#include "tools/cli/symbols/function_names.hpp"

namespace clleak {
namespace {

namespace fs = std::filesystem;

constexpr Dwfl_Callbacks callbacks = {dwfl_build_id_find_elf, dwfl_standard_find_debuginfo, nullptr,
                                      nullptr};

std::string build_id_of(Dwfl_Module* module) {
  const unsigned char* bits = nullptr;
  GElf_Addr address = 0;
  const int size = dwfl_module_build_id(module, &bits, &address);
  return size > 0 ? std::string(bits, bits + size) : "";
}

}  // namespace

ModuleSymbols::ModuleSymbols(const Module& module)
    : path_(module.path), session_(dwfl_begin(&callbacks), dwfl_end) {
  // With this set, libdw would hold up the report to download debug files.
  unset_environment_variable("DEBUGINFOD_URLS");
  std::error_code ignored;
  if (session_ && fs::is_regular_file(path_, ignored)) {
    module_ = dwfl_report_elf(session_.get(), path_.c_str(), path_.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }
  const std::string name = fs::path(path_).filename();
  is_loader_or_layer_ = name.starts_with("libOpenCL.") || name.starts_with("libOpenCL-") ||
                        (module_ != nullptr && ElfFile(path_).exports("clGetLayerInfo"));
  if (module_ != nullptr && build_id_of(module_) != module.build_id) module_ = nullptr;
}

ModuleSymbols::~ModuleSymbols() = default;

const std::vector<SourceFrame>& ModuleSymbols::frames_at(std::uint64_t offset) {
  std::vector<SourceFrame>& frames = known_[offset];
  if (frames.empty()) frames = look_up(offset);
  return frames;
}

std::vector<SourceFrame> ModuleSymbols::look_up(std::uint64_t offset) {
  if (module_ == nullptr) return {SourceFrame{}};
  // The C library's lines help no one, and unpacking them takes longer than all the rest of a
  // report.
  const bool wants_lines = !dwarf_ && !is_c_library(fs::path(path_).filename());
  if (Dwarf* dwarf = !wants_lines ? nullptr : dwfl_module_getdwarf(module_, &dwarf_bias_)) {
    dwarf_ = std::make_unique<DwarfIndex>(dwarf);
  }
  std::vector<SourceFrame> frames;
  if (dwarf_) frames = dwarf_->frames_at(offset - dwarf_bias_);
  if (frames.empty()) frames.emplace_back();
  if (!frames.back().function.empty()) return frames;

  GElf_Off into = 0;
  GElf_Sym symbol;
  const char* name =
      dwfl_module_addrinfo(module_, offset, &into, &symbol, nullptr, nullptr, nullptr);
  // In a stripped file, the nearest symbol is usually some other function's.
  if (name != nullptr && into < symbol.st_size) {
    frames.back().function = readable_name(name);
    frames.back().identity = path_ + " " + std::to_string(offset - into);
  }
  return frames;
}

}  // namespace clleak
