// What a loaded module tells the dynamic linker. Only the files of this folder need it.
#pragma once

#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <span>
#include <string>
#include <vector>

#include "common/platform/address_range.hpp"

namespace clleak {

using ModuleVisitor = int (*)(dl_phdr_info*, std::size_t, void*);

template <class Visit>
int visit_module(dl_phdr_info* module, std::size_t /*size*/, void* visit) {
  (*static_cast<Visit*>(visit))(*module);
  return 0;
}

// In the order of loading, under the dynamic linker's lock.
template <class Visit>
void for_each_module(Visit visit) {
  ::dl_iterate_phdr(visit_module<Visit>, &visit);
}

// Null if no module has that address.
inline link_map* module_at(const void* address) {
  Dl_info unused{};
  void* module = nullptr;
  ::dladdr1(address, &unused, &module, RTLD_DL_LINKMAP);
  return static_cast<link_map*>(module);
}

inline std::span<const Elf64_Phdr> segments_of(const dl_phdr_info& module) {
  return {module.dlpi_phdr, module.dlpi_phnum};
}

inline AddressRange range_of(const dl_phdr_info& module) {
  AddressRange range{UINTPTR_MAX, 0};
  for (const Elf64_Phdr& segment : segments_of(module)) {
    if (segment.p_type != PT_LOAD) continue;
    const std::uintptr_t start = module.dlpi_addr + segment.p_vaddr;
    range = {std::min(range.start, start), std::max(range.end, start + segment.p_memsz)};
  }
  return range;
}

class DynamicSection {
 public:
  explicit DynamicSection(const dl_phdr_info& module) : bias_(module.dlpi_addr) {
    for (const Elf64_Phdr& segment : segments_of(module)) {
      if (segment.p_type != PT_DYNAMIC) continue;
      const std::span all(std::bit_cast<const Elf64_Dyn*>(bias_ + segment.p_vaddr),
                          segment.p_memsz / sizeof(Elf64_Dyn));
      entries_ = {all.begin(), std::ranges::find(all, DT_NULL, &Elf64_Dyn::d_tag)};
    }
  }

  [[nodiscard]] bool has(Elf64_Sxword tag) const {
    return std::ranges::count(entries_, tag, &Elf64_Dyn::d_tag) > 0;
  }

  // 0 if there is no such entry.
  [[nodiscard]] std::uintptr_t value(Elf64_Sxword tag) const {
    const auto entry = std::ranges::find(entries_, tag, &Elf64_Dyn::d_tag);
    return entry != entries_.end() ? entry->d_un.d_val : 0;
  }

  template <class Row>
  [[nodiscard]] const Row* table(Elf64_Sxword tag) const {
    // The dynamic linker has added the bias, unless the section is read-only.
    const std::uintptr_t address = value(tag);
    return std::bit_cast<const Row*>(address + (address < bias_ ? bias_ : 0));
  }

  [[nodiscard]] std::vector<std::string> needs() const {
    std::vector<std::string> names;
    for (const Elf64_Dyn& entry : entries_) {
      if (entry.d_tag == DT_NEEDED) names.emplace_back(table<char>(DT_STRTAB) + entry.d_un.d_val);
    }
    return names;
  }

 private:
  std::uintptr_t bias_;
  std::span<const Elf64_Dyn> entries_;
};

}  // namespace clleak
