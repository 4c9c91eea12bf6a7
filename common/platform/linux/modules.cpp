#include "common/platform/modules.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <filesystem>
#include <map>
#include <string_view>
#include <utility>

#include "common/platform/linux/dynamic_linker.hpp"
#include "common/platform/linux/dynamic_section.hpp"
#include "common/platform/linux/other_processes.hpp"
#include "common/platform/threads.hpp"
#include "common/text/strings.hpp"

namespace clleak {
namespace {

std::string_view find_build_id(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t size) { return (size + alignment - 1) & ~(alignment - 1); };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    Elf64_Nhdr note{};
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t content = aligned(sizeof note + note.n_namesz);
    if (content + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU"))
      return notes.substr(content, note.n_descsz);
    notes.remove_prefix(std::min(aligned(content + note.n_descsz), notes.size()));
  }
  return {};
}

LoadedModule describe_module(const dl_phdr_info& module) {
  LoadedModule loaded{range_of(module), module.dlpi_addr, module.dlpi_name, {}};
  for (const auto& segment : segments_of(module)) {
    if (segment.p_type != PT_NOTE || !loaded.build_id.empty()) continue;
    const auto* notes = std::bit_cast<const char*>(module.dlpi_addr + segment.p_vaddr);
    loaded.build_id = find_build_id({notes, segment.p_memsz}, segment.p_align == 8 ? 8 : 4);
  }
  return loaded;
}

// dl_iterate_phdr lists only the modules in its caller's namespace. Behind dlmopen, the program's
// own C library has to make that call, and bsearch will: it hands its first two arguments on.
template <class Visit>
void for_each_module_of_program(Visit visit) {
  using Search =
      void*(ModuleVisitor, void*, std::size_t, std::size_t, decltype(&::dl_iterate_phdr));
  if (void* search = in_programs_c_library("bsearch"))
    reinterpret_cast<Search*>(search)(visit_module<Visit>, &visit, 1, 1, ::dl_iterate_phdr);
  for_each_module(visit);
}

// Null unless this module is behind dlmopen.
void* open_programs_c_library() {
  Lmid_t own = LM_ID_BASE;
  if (link_map* module = module_at(reinterpret_cast<const void*>(&describe_module)))
    ::dlinfo(module, RTLD_DI_LMID, &own);
  return own != LM_ID_BASE ? ::dlmopen(LM_ID_BASE, LIBC_SO, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

}  // namespace

void* in_programs_c_library(const char* name) {
  // No guarded static: its lock would be held while this waits for the dynamic linker's.
  static std::atomic<void*> library = nullptr;
  static std::atomic<bool> is_known = false;
  if (!is_known) library = open_programs_c_library();
  is_known = true;
  return library != nullptr ? ::dlsym(library, name) : nullptr;
}

std::vector<LoadedModule> loaded_modules() {
  std::vector<LoadedModule> list;
  for_each_module_of_program(
      [&](const dl_phdr_info& module) { list.push_back(describe_module(module)); });
  return list;
}

// The executable has no name, and a relative one depends on a past working folder. For those it
// takes the kernel's path for the mapping.
std::string file_of_module(const LoadedModule& module) {
  if (module.name.starts_with('/')) return module.name;
  const NoCancellation no_cancellation;
  for (const Mapping& mapping : mappings_of("self")) {
    if (module.range.start < mapping.end) return mapping.file;
  }
  // The process may be out of descriptors.
  std::error_code ignored;
  return module.name.empty() ? std::filesystem::read_symlink("/proc/thread-self/exe", ignored)
                             : std::filesystem::absolute(module.name, ignored);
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
  std::map<std::string, bool> found;  // by the name that a module needs
  std::size_t seen = 0;
  std::size_t count = 0;
  for_each_module_of_program([&](const dl_phdr_info& module) {
    const std::string path = module.dlpi_name;
    const auto needed = found.find(last_part_of(path));
    if (++seen > 1 && (needed == found.end() || std::exchange(needed->second, true))) return;
    count = seen;
    for (const std::string& name : DynamicSection(module).needs()) found.emplace(name, false);
  });
  return count;
}

const void* module_that_needs(std::string_view name) {
  const void* first = nullptr;
  for_each_module([&](const dl_phdr_info& module) {
    const DynamicSection dynamic(module);
    if (first == nullptr && std::ranges::count(dynamic.needs(), name) > 0)
      first = dynamic.table<char>(DT_STRTAB);
  });
  return first;
}

std::size_t unwind_uncached(std::span<void*> addresses) {
  std::span<void*> room = addresses;
  const auto visit = [](_Unwind_Context* frame, void* argument) {
    auto& left = *static_cast<std::span<void*>*>(argument);
    if (left.empty() || _Unwind_GetIP(frame) == 0) return _URC_END_OF_STACK;
    left.front() = std::bit_cast<void*>(_Unwind_GetIP(frame));
    left = left.subspan(1);
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &room);
  return addresses.size() - room.size();
}

void unwind_until(bool (*is_last)(const void*, void*), void* data) {
  std::pair test(is_last, data);
  const auto visit = [](_Unwind_Context* frame, void* argument) {
    const auto [ends_at, own_data] = *static_cast<decltype(test)*>(argument);
    int was_interrupted = 0;
    const auto* address = std::bit_cast<const void*>(_Unwind_GetIPInfo(frame, &was_interrupted));
    return was_interrupted != 0 || address == nullptr || ends_at(address, own_data)
               ? _URC_END_OF_STACK
               : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &test);
}

bool module_contains(const void* address, std::string_view bytes) {
  bool contains = false;
  for_each_module([&](const dl_phdr_info& module) {
    if (!describe_module(module).range.contains(std::bit_cast<std::uintptr_t>(address))) return;
    for (const auto& segment : segments_of(module)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) continue;
      const std::string_view content(std::bit_cast<const char*>(module.dlpi_addr + segment.p_vaddr),
                                     segment.p_filesz);
      contains = contains || content.find(bytes) != std::string_view::npos;
    }
  });
  return contains;
}

const void* calling_module() {
  std::array<void*, 32> addresses{};
  for (const void* address : std::span(addresses).first(unwind_uncached(addresses))) {
    const void* call = static_cast<const char*>(address) - 1;
    const link_map* module = module_at(call);
    if (module == nullptr) break;
    const std::string_view name = module->l_name;
    if (module != module_at(reinterpret_cast<const void*>(&calling_module)) &&
        !name.ends_with("/" LD_SO) && !name.ends_with("/" LIBC_SO) && !name.ends_with("/" LIBDL_SO))
      return call;
  }
  return nullptr;
}

std::string module_name_at(const void* address) {
  const link_map* module = module_at(address);
  return module != nullptr ? module->l_name : "";
}

std::string dynamic_linker_path() {
  return module_name_at(std::bit_cast<const void*>(_r_debug.r_ldbase));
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

void* find_global_symbol(const char* name) {
  void* symbol = ::dlsym(RTLD_DEFAULT, name);
  if (symbol == nullptr) ::dlerror();
  return symbol;
}

void* find_global_definition(const char* name) {
  void* address = find_global_symbol(name);
  Dl_info unused{};
  void* symbol = nullptr;
  ::dladdr1(address, &unused, &symbol, RTLD_DL_SYMENT);
  return symbol != nullptr && static_cast<const Elf64_Sym*>(symbol)->st_shndx != SHN_UNDEF
             ? address
             : nullptr;
}

bool is_visible_to_program(const char* name) {
  const bool is_visible = ::dlsym(::dlopen(nullptr, RTLD_LAZY), name) != nullptr;
  ::dlerror();
  return is_visible;
}

void* find_symbol_from(const std::string& loaded_module, const char* name) {
  void* library = ::dlopen(loaded_module.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* symbol = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (library != nullptr) ::dlclose(library);
  ::dlerror();
  return symbol;
}

void* open_library(const std::string& name, Binding binding) {
  const int scope = binding == Binding::global ? RTLD_GLOBAL : RTLD_LOCAL;
  return ::dlopen(name.c_str(), scope | (binding == Binding::now ? RTLD_NOW : RTLD_LAZY));
}

void* find_symbol(void* library, const char* name) { return ::dlsym(library, name); }

std::string library_error() {
  const char* error = ::dlerror();
  return error != nullptr ? error : "";
}

}  // namespace clleak
