#include "tools/cli/platform/linux/loaders/front_library.hpp"

#include <gelf.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <span>

#include "common/platform/files.hpp"
#include "common/stand_in/names.hpp"
#include "tools/cli/platform/linux/symbols/elf_file.hpp"

namespace clleak {
namespace {

// An ELF library that only needs others, and defines the versions that a program may ask of its
// name. It has no code, so it loads even from a folder that allows none.
class EmptyLibrary {
 public:
  explicit EmptyLibrary(const std::string& name) {
    dynamic_.push_back({DT_SONAME, {add_name(name)}});
    add_version(name);  // the first is always the library's own name
    versions_.front().definition.vd_flags = VER_FLG_BASE;
  }

  void add_need(const std::string& path) { dynamic_.push_back({DT_NEEDED, {add_name(path)}}); }

  void add_version(const std::string& name) {
    if (!versions_.empty()) versions_.back().definition.vd_next = sizeof(Version);
    versions_.push_back({{VER_DEF_CURRENT, 0, static_cast<Elf64_Half>(versions_.size() + 1), 1,
                          static_cast<Elf64_Word>(elf_hash(name.c_str())), sizeof(Elf64_Verdef), 0},
                         {add_name(name), 0}});
  }

  [[nodiscard]] std::string content(unsigned machine) const {
    Start start{};
    std::string file(sizeof start, '\0');
    const auto append = [&](const auto& list) {
      file.resize((file.size() + 7) / 8 * 8);
      const std::uint64_t offset = file.size();
      file.append(reinterpret_cast<const char*>(list.data()), std::span(list).size_bytes());
      return offset;
    };
    std::vector<Elf64_Dyn> dynamic = dynamic_;
    const std::uint64_t null_symbol = append(std::array<Elf64_Sym, 1>{});
    dynamic.insert(dynamic.end(), {{DT_SYMTAB, {null_symbol}},
                                   {DT_SYMENT, {sizeof(Elf64_Sym)}},
                                   {DT_VERSYM, {null_symbol}},
                                   {DT_STRTAB, {append(names_)}},
                                   {DT_STRSZ, {names_.size()}},
                                   {DT_VERDEF, {append(versions_)}},
                                   {DT_VERDEFNUM, {versions_.size()}},
                                   {DT_NULL, {0}}});
    const std::uint64_t table = append(dynamic);
    const std::uint64_t table_size = file.size() - table;

    start.header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = static_cast<Elf64_Half>(machine),
        .e_version = EV_CURRENT,
        .e_entry = 0,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_shoff = 0,
        .e_flags = 0,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = static_cast<Elf64_Half>(start.segments.size()),
        .e_shentsize = 0,
        .e_shnum = 0,
        .e_shstrndx = 0};
    constexpr std::uint64_t largest_page = 64 << 10;
    // Without the last, the program would get an executable stack.
    start.segments = {{{PT_LOAD, PF_R | PF_W, 0, 0, 0, file.size(), file.size(), largest_page},
                       {PT_DYNAMIC, PF_R | PF_W, table, table, table, table_size, table_size, 8},
                       {PT_GNU_STACK, PF_R | PF_W, 0, 0, 0, 0, 0, 16}}};
    return file.replace(0, sizeof start, reinterpret_cast<const char*>(&start), sizeof start);
  }

 private:
  struct Start {
    Elf64_Ehdr header;
    std::array<Elf64_Phdr, 3> segments;
  };
  struct Version {
    Elf64_Verdef definition;
    Elf64_Verdaux name;
  };

  Elf64_Word add_name(const std::string& name) {
    const auto offset = static_cast<Elf64_Word>(names_.size());
    names_ += name + '\0';
    return offset;
  }

  std::string names_ = std::string(1, '\0');
  std::vector<Elf64_Dyn> dynamic_;
  std::vector<Version> versions_;
};

// Those of the libraries that export anything which the stand-in does not.
std::vector<std::string> with_other_exports(const std::vector<std::string>& libraries,
                                            const ElfFile& stand_in) {
  const std::set<std::string> usual = stand_in.exported_names();
  std::vector<std::string> found;
  for (const std::string& path : libraries) {
    if (!path.empty() && !std::ranges::includes(usual, ElfFile(path).exported_names()))
      found.push_back(std::filesystem::absolute(path));
  }
  return found;
}

}  // namespace

FrontLibraries::FrontLibraries(StandInUse& use, const std::string& folder) {
  // The dynamic linker's lists cannot hold these characters.
  if (!use.in_search_path || folder.empty() ||
      folder.find_first_of(use.preloaded ? ":; " : ":;") != std::string::npos)
    return;
  const ElfFile stand_in(use.folder + "/" + loader_name);
  for (const char* name : {loader_name, loader_link_name}) {
    // The other name may lead to another library.
    std::error_code ignored;
    const bool has_name = std::filesystem::equivalent(
        use.hidden, std::filesystem::path(use.hidden).replace_filename(name), ignored);
    const std::vector<std::string> libraries =
        with_other_exports({use.loader, has_name ? use.hidden : ""}, stand_in);
    if (libraries.empty()) continue;

    EmptyLibrary front(name);
    front.add_need(use.folder + "/" + name);
    std::set<std::string> versions = stand_in.versions();
    for (const std::string& path : libraries) {
      front.add_need(path);
      versions.merge(ElfFile(path).versions());
    }
    for (const std::string& version : versions) front.add_version(version);
    const std::string path = folder + "/" + name;
    const UniqueFd file = open_file(path, OpenFor::creating);
    if (file && write_all(file.get(), front.content(stand_in.machine()))) {
      files_.push_back(path);
      use.front_folder = folder;
    } else {
      remove_file(path);  // the disk is full, and the ledger will say so
    }
  }
}

FrontLibraries::~FrontLibraries() {
  for (const std::string& file : files_) remove_file(file);
}

}  // namespace clleak
