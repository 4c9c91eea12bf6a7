#include "common/platform/modules.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <gnu/lib-names.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>
#include <map>
#include <span>
#include <string_view>
#include <utility>

namespace clleak {
namespace {

std::string_view find_build_id(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t size) { return (size + alignment - 1) & ~(alignment - 1); };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    Elf64_Nhdr note{};
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t content = aligned(sizeof note + note.n_namesz);
    if (content + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
      return notes.substr(content, note.n_descsz);
    }
    notes.remove_prefix(std::min(aligned(content + note.n_descsz), notes.size()));
  }
  return {};
}

LoadedModule describe_module(const dl_phdr_info& module) {
  LoadedModule loaded{{UINTPTR_MAX, 0}, module.dlpi_addr, module.dlpi_name, {}};
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    const std::uintptr_t start = module.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) {
      loaded.range.start = std::min(loaded.range.start, start);
      loaded.range.end = std::max(loaded.range.end, start + segment.p_memsz);
    } else if (segment.p_type == PT_NOTE && loaded.build_id.empty()) {
      const auto* notes =
          reinterpret_cast<const char*>(start);  // NOLINT(performance-no-int-to-ptr)
      loaded.build_id = find_build_id({notes, segment.p_memsz}, segment.p_align == 8 ? 8 : 4);
    }
  }
  return loaded;
}

std::vector<std::string> needs_of(const dl_phdr_info& module) {
  std::vector<std::string> needs;
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const std::span entries(std::bit_cast<const Elf64_Dyn*>(module.dlpi_addr + segment.p_vaddr),
                            segment.p_memsz / sizeof(Elf64_Dyn));
    const auto strings = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
    if (strings == entries.end()) break;
    // The dynamic linker has added the bias, unless the section is read-only.
    const std::uintptr_t start =
        strings->d_un.d_ptr + (strings->d_un.d_ptr < module.dlpi_addr ? module.dlpi_addr : 0);
    for (const Elf64_Dyn& entry : entries) {
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag == DT_NEEDED)
        needs.emplace_back(std::bit_cast<const char*>(start + entry.d_un.d_val));
    }
  }
  return needs;
}

}  // namespace

std::vector<LoadedModule> loaded_modules() {
  std::vector<LoadedModule> list;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* result) {
        static_cast<decltype(list)*>(result)->push_back(describe_module(*module));
        return 0;
      },
      &list);
  return list;
}

std::uint64_t count_module_loads() {
  std::uint64_t loads = 0;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* result) {
        *static_cast<std::uint64_t*>(result) = module->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

std::size_t count_modules_from_start_up() {
  struct Search {
    std::map<std::string, bool> found;  // by the name that a module needs
    std::size_t seen = 0;
    std::size_t count = 0;
  } search;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) {
        auto& [found, seen, count] = *static_cast<Search*>(data);
        const std::string path = module->dlpi_name;
        const auto needed = found.find(path.substr(path.rfind('/') + 1));
        if (++seen > 1 && (needed == found.end() || std::exchange(needed->second, true))) return 0;
        count = seen;
        for (const std::string& name : needs_of(*module)) found.emplace(name, false);
        return 0;
      },
      &search);
  return search.count;
}

std::string module_path_at(const void* address) {
  Dl_info module{};
  if (::dladdr(address, &module) == 0) return {};
  std::error_code ignored;
  return std::filesystem::weakly_canonical(module.dli_fname, ignored);
}

bool keep_module_loaded(const void* address) {
  Dl_info module{};
  if (::dladdr(address, &module) == 0) return false;
  if (::dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr) return true;
  ::dlerror();
  return false;
}

AddressRange code_of_exit() {
  void* library = ::dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  void* function = library != nullptr ? ::dlsym(library, "exit") : nullptr;
  Dl_info unused{};
  void* symbol = nullptr;
  if (::dladdr1(function, &unused, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) return {};
  const auto start = reinterpret_cast<std::uintptr_t>(function);
  return {start, start + static_cast<const Elf64_Sym*>(symbol)->st_size};
}

void* find_global_symbol(const char* name) {
  void* symbol = ::dlsym(RTLD_DEFAULT, name);
  if (symbol == nullptr) ::dlerror();
  return symbol;
}

void* open_library(const std::string& name, Binding binding) {
  return ::dlopen(name.c_str(), binding == Binding::lazy ? RTLD_LAZY : RTLD_NOW);
}

void* find_symbol(void* library, const char* name) { return ::dlsym(library, name); }

std::string library_error() {
  const char* error = ::dlerror();
  return error != nullptr ? error : "";
}

}  // namespace clleak
