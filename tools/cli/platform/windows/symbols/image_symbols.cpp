#include <algorithm>
#include <optional>

#include "common/stand_in/names.hpp"
#include "common/text/module_names.hpp"
#include "tools/cli/platform/windows/symbols/dwarf_lines.hpp"
#include "tools/cli/platform/windows/symbols/image_file.hpp"
#include "tools/cli/platform/windows/symbols/pdb_lines.hpp"
#include "tools/cli/symbols/debug_formats.hpp"
#include "tools/cli/symbols/function_names.hpp"
#include "tools/cli/symbols/module_symbols.hpp"

namespace clleak {
namespace {

// Microsoft's compiler gives the parts of a function entries of their own, each of which leads to
// the one before it.
DWORD start_of_function(const Image& image, const RUNTIME_FUNCTION* part) {
  constexpr int most_parts = 32;  // a damaged file may lead in a circle
  for (int step = 0; step < most_parts; ++step) {
    const auto header = image.table<BYTE>(part->UnwindData, 4);
    if (header.empty() || (header[0] >> 3U & UNW_FLAG_CHAININFO) == 0) break;
    const DWORD bytes_of_codes = (header[2] + 1U) / 2 * 4;
    const auto earlier = image.table<RUNTIME_FUNCTION>(part->UnwindData + 4 + bytes_of_codes, 1);
    if (earlier.empty()) break;
    part = earlier.data();
  }
  return part->BeginAddress;
}

class ImageSymbols : public ModuleSymbols {
 public:
  ImageSymbols(const Module& module, DebugFiles& debug_files)
      : module_(module), file_(module.path) {
    const std::string_view name = file_name_in(module.path);
    const Image image = file_.image();
    is_loader_or_layer_ = has_loaders_name(name) ||
                          image.find_export("clGetLayerInfo") != nullptr ||
                          image.find_export(stand_in_mark) != nullptr;
    const DebugContent own = debug_content_of(module.path);
    is_same_build_ = !own.build_id.empty() && own.build_id == module.build_id;
    // The system's lines help no one.
    if (is_loader_or_layer_ || is_c_library(name)) return;

    const bool has_own_lines = is_same_build_ && own.has_lines;
    std::string debug_file = has_own_lines ? module.path : debug_files.find(module.build_id);
    if (debug_file.empty() && is_same_build_) debug_file = linked_debug_file();
    if (debug_file.empty() && is_same_build_) debug_file = module.path;
    if (debug_file.empty()) return;
    std::error_code ignored;
    built_ = std::filesystem::last_write_time(debug_file, ignored);
    open(debug_file);
  }

 private:
  // What `objcopy --add-gnu-debuglink` has named, if that lies beside the image.
  [[nodiscard]] std::string linked_debug_file() const {
    const IMAGE_SECTION_HEADER* link = file_.image().find_section(".gnu_debuglink");
    if (link == nullptr) return {};
    const std::string path = module_.path.substr(0, module_.path.rfind('/') + 1) +
                             with_slashes(std::string(file_.image().text(link->VirtualAddress)));
    return debug_content_of(path).build_id == module_.build_id ? path : "";
  }

  void open(const std::string& debug_file) {
    const ImageFile content(debug_file);
    const Image image = content.image();
    if (image.loaded_size() == 0) {  // it is a PDB file
      pdb_.emplace(is_same_build_ ? module_.path : debug_file,
                   debug_file.substr(0, debug_file.rfind('/')));
      return;
    }
    if (!image.pdb_file().empty()) pdb_.emplace(debug_file, "");
    if (image.has_symbol_table() || image.find_section(".debug_info") != nullptr)
      dwarf_.emplace(debug_file);
  }

  // The unwind tables say where the function starts, so a neighbour's name is never taken for its
  // own.
  [[nodiscard]] SourceFrame exported_function_at(std::uint64_t offset) const {
    const Image image = file_.image();
    const auto functions = image.directory<RUNTIME_FUNCTION>(IMAGE_DIRECTORY_ENTRY_EXCEPTION);
    const auto function =
        std::ranges::upper_bound(functions, offset, {}, &RUNTIME_FUNCTION::EndAddress);
    if (!is_same_build_ || function == functions.end() || offset < function->BeginAddress)
      return {};
    const DWORD start = start_of_function(image, &*function);
    for (const Image::Export& exported : image.exports()) {
      if (*exported.address != start) continue;
      const std::string symbol(exported.name);
      return {symbol.starts_with('?') ? undecorated_name(symbol) : readable_name(symbol),
              {},
              0,
              module_.path + " " + symbol};
    }
    return {};
  }

  std::vector<SourceFrame> look_up(std::uint64_t offset) override {
    std::vector<SourceFrame> frames;
    if (pdb_) frames = pdb_->frames_at(offset);
    // Clang's linker can put what one compiler wrote in a PDB file, and leave the other's DWARF.
    if (dwarf_ && (frames.empty() || frames.back().line == 0)) {
      std::vector<SourceFrame> others = dwarf_->frames_at(offset);
      if (frames.empty() || others.back().line != 0) frames = std::move(others);
    }
    if (frames.empty() || (frames.back().function.empty() && frames.back().line == 0))
      return {exported_function_at(offset)};
    return frames;
  }

  Module module_;
  ImageFile file_;
  bool is_same_build_ = false;  // the file is still the one that ran
  std::optional<PdbLines> pdb_;
  std::optional<DwarfLines> dwarf_;
};

}  // namespace

std::unique_ptr<ModuleSymbols> ModuleSymbols::of(const Module& module, DebugFiles& debug_files) {
  return std::make_unique<ImageSymbols>(module, debug_files);
}

}  // namespace clleak
