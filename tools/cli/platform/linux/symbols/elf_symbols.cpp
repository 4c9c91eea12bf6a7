#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <gelf.h>

#include <filesystem>

#include "common/heap/interposer.hpp"
#include "common/text/module_names.hpp"
#include "common/text/strings.hpp"
#include "tools/cli/platform/linux/symbols/debuginfod.hpp"
#include "tools/cli/platform/linux/symbols/dwarf_index.hpp"
#include "tools/cli/platform/linux/symbols/elf_file.hpp"
#include "tools/cli/read/build_id.hpp"
#include "tools/cli/symbols/function_names.hpp"
#include "tools/cli/symbols/module_symbols.hpp"

namespace clleak {
namespace {

namespace fs = std::filesystem;

constexpr Dwfl_Callbacks callbacks = {dwfl_build_id_find_elf, dwfl_standard_find_debuginfo, nullptr,
                                      nullptr};

class ElfSymbols : public ModuleSymbols {
 public:
  ElfSymbols(const Module& module, DebugFiles& debug_files);

 private:
  std::vector<SourceFrame> look_up(std::uint64_t offset) override;
  void open_debug_information();

  std::string path_;
  DebugFiles& debug_files_;
  UniqueFd shared_file_;  // what dwz has taken out of several debug files
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> shared_dwarf_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  std::unique_ptr<DwarfIndex> dwarf_;
  std::uint64_t dwarf_bias_ = 0;
};

ElfSymbols::ElfSymbols(const Module& module, DebugFiles& debug_files)
    : path_(module.path),
      debug_files_(debug_files),
      shared_dwarf_(nullptr, dwarf_end),
      session_(dwfl_begin(&callbacks), dwfl_end) {
  keep_libdw_from_downloading();
  std::error_code ignored;
  const bool exists = fs::is_regular_file(path_, ignored);
  const ElfFile own(exists ? path_ : "");
  const std::string name = fs::path(path_).filename();
  is_loader_or_layer_ = has_loaders_name(name) || own.exports("clGetLayerInfo") ||
                        own.exports(CLLEAK_INTERPOSER_SYMBOL);
  std::string file = exists && own.build_id() == module.build_id ? path_ : "";
  const bool shows_lines = !is_loader_or_layer_ && !is_c_library(name);
  if (shows_lines && (file.empty() || !own.has_debug_information())) {
    if (std::string found = debug_files.find(module.build_id); !found.empty())
      file = std::move(found);
  }
  if (!session_ || file.empty()) return;
  built_ = fs::last_write_time(file, ignored);
  module_ = dwfl_report_elf(session_.get(), file.c_str(), file.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

void ElfSymbols::open_debug_information() {
  Dwarf* dwarf = dwfl_module_getdwarf(module_, &dwarf_bias_);
  if (dwarf == nullptr) return;
  const char* name = nullptr;
  const void* id = nullptr;
  if (const auto size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id); size > 0) {
    shared_file_ = open_file(debug_files_.find(build_id_text(id, static_cast<std::size_t>(size))),
                             OpenFor::reading);
    shared_dwarf_.reset(dwarf_begin(shared_file_.get(), DWARF_C_READ));
    if (shared_dwarf_) dwarf_setalt(dwarf, shared_dwarf_.get());
  }
  dwarf_ = std::make_unique<DwarfIndex>(dwarf);
}

std::vector<SourceFrame> ElfSymbols::look_up(std::uint64_t offset) {
  if (module_ == nullptr) return {SourceFrame{}};
  // The C library's lines help no one, and take longer to unpack than the rest of a report.
  if (!dwarf_ && !is_c_library(last_part_of(path_))) open_debug_information();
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

}  // namespace

std::unique_ptr<ModuleSymbols> ModuleSymbols::of(const Module& module, DebugFiles& debug_files) {
  return std::make_unique<ElfSymbols>(module, debug_files);
}

}  // namespace clleak
