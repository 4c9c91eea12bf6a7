#include "common/platform/linux/rebinding.hpp"

#include <elf.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <span>

#include "common/platform/linux/dynamic_section.hpp"

namespace clleak {
namespace {

// The dynamic linker has made some relocated pages read-only.
void patch(const dl_phdr_info& module, std::uintptr_t place, std::uintptr_t value) {
  const auto page_size = static_cast<std::uintptr_t>(::getpagesize());
  const auto page_at = [&](std::uintptr_t address) { return address & ~(page_size - 1); };
  const bool is_protected = std::ranges::any_of(segments_of(module), [&](const auto& segment) {
    const std::uintptr_t start = module.dlpi_addr + segment.p_vaddr;
    return segment.p_type == PT_GNU_RELRO && page_at(start) <= place &&
           place < page_at(start + segment.p_memsz);
  });
  void* page = std::bit_cast<void*>(page_at(place));
  if (is_protected && ::mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) return;
  *std::bit_cast<std::uintptr_t*>(place) = value;
  if (is_protected) ::mprotect(page, page_size, PROT_READ);
}

void rebind(const dl_phdr_info& module, std::string_view prefix) {
  const DynamicSection dynamic(module);
  if (dynamic.has(DT_TEXTREL)) return;  // its relocations may be in code, which is not writable
  const auto* symbols = dynamic.table<Elf64_Sym>(DT_SYMTAB);
  const auto* names = dynamic.table<char>(DT_STRTAB);
  for (const auto& [table, size] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    for (const Elf64_Rela& relocation :
         std::span(dynamic.table<Elf64_Rela>(table), dynamic.value(size) / sizeof(Elf64_Rela))) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
          relocation.r_addend == 0 &&
          std::string_view(names + symbol.st_name).starts_with(prefix)) {
        patch(module, module.dlpi_addr + relocation.r_offset, module.dlpi_addr + symbol.st_value);
      }
    }
  }
}

}  // namespace

void bind_to_own_functions(const void* address, std::string_view prefix) {
  for_each_module([&](const dl_phdr_info& module) {
    const std::uintptr_t offset = std::bit_cast<std::uintptr_t>(address) - module.dlpi_addr;
    const auto has_address = [&](const Elf64_Phdr& segment) {
      return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
    };
    if (std::ranges::any_of(segments_of(module), has_address)) rebind(module, prefix);
  });
}

}  // namespace clleak
