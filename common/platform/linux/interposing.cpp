#include "common/platform/interposing.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "common/platform/linux/dynamic_section.hpp"

namespace clleak {

void* find_next_symbol(const char* name) {
  void* symbol = ::dlsym(RTLD_NEXT, name);
  if (symbol == nullptr) ::dlerror();
  return symbol;
}

bool is_named_elsewhere(const char* name) {
  bool is_named = false;
  for_each_module([&](const dl_phdr_info& module) {
    if (is_named || range_of(module).contains(std::bit_cast<std::uintptr_t>(&is_named_elsewhere)))
      return;
    const DynamicSection dynamic(module);
    is_named = ::memmem(dynamic.table<char>(DT_STRTAB), dynamic.value(DT_STRSZ), name,
                        std::strlen(name) + 1) != nullptr;
  });
  return is_named;
}

// The dynamic linker ignores a symbol whose value is 0. The table is in a segment with no code, and
// the calls are raw, since this module may define mprotect.
void withdraw_export(const char* name) {
  const AddressRange own = module_around(reinterpret_cast<const void*>(&withdraw_export));
  for_each_module([&](const dl_phdr_info& module) {
    if (module.dlpi_addr != own.start) return;
    const DynamicSection dynamic(module);
    const auto* symbol = dynamic.table<Elf64_Sym>(DT_SYMTAB);
    while (std::strcmp(dynamic.table<char>(DT_STRTAB) + symbol->st_name, name) != 0) ++symbol;
    auto* const value = const_cast<Elf64_Addr*>(&symbol->st_value);
    const auto page = std::bit_cast<std::uintptr_t>(value) & -std::uintptr_t(::getpagesize());
    if (::syscall(SYS_mprotect, page, 1, PROT_READ | PROT_WRITE) != 0) return;
    *value = 0;
    ::syscall(SYS_mprotect, page, 1, PROT_READ);
  });
}

AddressRange module_around(const void* address) {
  AddressRange found;
  for_each_module([&](const dl_phdr_info& module) {
    if (const AddressRange range = range_of(module);
        range.contains(std::bit_cast<std::uintptr_t>(address)))
      found = range;
  });
  return found;
}

void* page_wiped_on_fork() {
  void* page =
      std::bit_cast<void*>(::syscall(SYS_mmap, nullptr, ::getpagesize(), PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (!is_mapping(page)) return nullptr;
  ::madvise(page, ::getpagesize(), MADV_WIPEONFORK);
  return page;
}

bool is_anonymous_mapping(int flags) { return (flags & MAP_ANONYMOUS) != 0; }
bool replaces_mapping(int flags) { return (flags & MAP_FIXED) != 0; }
bool allows_writing(int protection) { return (protection & PROT_WRITE) != 0; }
bool is_mapping(const void* result) {
  return result != MAP_FAILED;  // NOLINT(performance-no-int-to-ptr)
}

AddressRange pages_at(const void* start, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(::getpagesize());
  return AddressRange::at(start, (bytes + page - 1) & -page);
}

}  // namespace clleak
