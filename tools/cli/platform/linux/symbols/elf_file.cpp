#include "tools/cli/platform/linux/symbols/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "tools/cli/read/build_id.hpp"

namespace clleak {

ElfFile::ElfFile(const std::string& path)
    : file_(open_file(path, OpenFor::reading)), elf_(nullptr, elf_end) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr));
  if (elf_kind(elf_.get()) != ELF_K_ELF) elf_.reset();
}

bool ElfFile::is_dynamic_program() const {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf_.get(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_INTERP) return true;
  }
  return false;
}

// `visit` gets each one's data, and the index of the section that has its names.
template <class Visit>
void ElfFile::for_each_section(unsigned type, Visit visit) const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) != nullptr && header.sh_type == type)
      visit(elf_getdata(section, nullptr), header.sh_link);
  }
}

bool ElfFile::exports(std::string_view symbol) const {
  bool is_found = false;
  for_each_section(SHT_DYNSYM, [&](Elf_Data* symbols, std::size_t names) {
    GElf_Sym entry;
    for (int i = 0; !is_found && gelf_getsym(symbols, i, &entry) != nullptr; ++i) {
      const char* name = elf_strptr(elf_.get(), names, entry.st_name);
      is_found = entry.st_shndx != SHN_UNDEF && name != nullptr && name == symbol;
    }
  });
  return is_found;
}

std::set<std::string> ElfFile::exported_names() const {
  std::set<std::string> exported;
  for_each_section(SHT_DYNSYM, [&](Elf_Data* symbols, std::size_t names) {
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(symbols, i, &entry) != nullptr; ++i) {
      const char* name = elf_strptr(elf_.get(), names, entry.st_name);
      // The linker's own marks, such as _end or the name of a version, have no size.
      if (entry.st_shndx != SHN_UNDEF && entry.st_size != 0 && name != nullptr)
        exported.insert(name);
    }
  });
  return exported;
}

std::set<std::string> ElfFile::versions() const {
  std::set<std::string> defined;
  for_each_section(SHT_GNU_verdef, [&](Elf_Data* data, std::size_t names) {
    GElf_Verdef version;
    GElf_Verdaux first_name;
    for (int at = 0; gelf_getverdef(data, at, &version) != nullptr;
         at += static_cast<int>(version.vd_next)) {
      if ((version.vd_flags & VER_FLG_BASE) == 0 &&
          gelf_getverdaux(data, at + static_cast<int>(version.vd_aux), &first_name) != nullptr) {
        if (const char* name = elf_strptr(elf_.get(), names, first_name.vda_name))
          defined.insert(name);
      }
      if (static_cast<int>(version.vd_next) <= 0) break;
    }
  });
  return defined;
}

unsigned ElfFile::machine() const {
  GElf_Ehdr header;
  return gelf_getehdr(elf_.get(), &header) != nullptr ? header.e_machine : EM_NONE;
}

bool ElfFile::has_section(std::string_view name) const {
  std::size_t names = 0;
  elf_getshdrstrndx(elf_.get(), &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* own = elf_strptr(elf_.get(), names, header.sh_name);
    if (own != nullptr && own == name) return true;
  }
  return false;
}

bool ElfFile::has_debug_information() const {
  return has_section(".debug_info") || has_section(".zdebug_info");
}

std::string ElfFile::build_id() const {
  const void* bytes = nullptr;
  const auto size = elf_ ? dwelf_elf_gnu_build_id(elf_.get(), &bytes) : 0;
  return size > 0 ? build_id_text(bytes, static_cast<std::size_t>(size)) : "";
}

bool ElfFile::contains(std::string_view bytes) const {
  return content().find(bytes) != std::string_view::npos;
}

std::string ElfFile::string_ending_in(std::string_view end) const {
  const std::string_view all = content();
  const std::size_t found = all.find(std::string(end) + '\0');
  if (found == std::string_view::npos) return {};
  const std::size_t start = all.rfind('\0', found) + 1;
  return std::string(all.substr(start, found + end.size() - start));
}

std::string_view ElfFile::content() const {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(elf_.get(), &size);
  return {bytes, size};
}

}  // namespace clleak
