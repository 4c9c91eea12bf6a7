#include "layer/stacks/modules.hpp"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "clleak/shared/text.hpp"
#include "layer/process/guards.hpp"

namespace clleak::layer {
namespace {

std::uint64_t count_loads() {
  std::uint64_t loads = 0;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* result) {
        *static_cast<std::uint64_t*>(result) = module->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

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

Modules::Loaded describe(const dl_phdr_info& module) {
  Modules::Loaded loaded{UINTPTR_MAX, 0, module.dlpi_addr, module.dlpi_name, {}};
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    const std::uintptr_t start = module.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) {
      loaded.start = std::min(loaded.start, start);
      loaded.end = std::max(loaded.end, start + segment.p_memsz);
    } else if (segment.p_type == PT_NOTE && loaded.build_id.empty()) {
      const auto* notes =
          reinterpret_cast<const char*>(start);  // NOLINT(performance-no-int-to-ptr)
      loaded.build_id = find_build_id({notes, segment.p_memsz}, segment.p_align == 8 ? 8 : 4);
    }
  }
  return loaded;
}

std::vector<Modules::Loaded> list_loaded() {
  std::vector<Modules::Loaded> list;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* result) {
        static_cast<decltype(list)*>(result)->push_back(describe(*module));
        return 0;
      },
      &list);
  return list;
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

// The executable and what it needs, directly or not, come first in the list of modules.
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

// The kernel's absolute path for the file that is mapped at `address`.
std::string mapped_file(std::uintptr_t address) {
  const NoCancellation no_cancellation;
  for (const std::string& line : split(read_file("/proc/self/maps"), '\n')) {
    std::uintptr_t end = 0;
    std::from_chars(line.data() + line.find('-') + 1, line.data() + line.size(), end, 16);
    if (address >= end) continue;
    std::string path = line.substr(std::min(line.find('/'), line.size()));
    constexpr std::string_view newline = "\\012";  // the one character that the kernel escapes here
    for (auto at = path.find(newline); at != std::string::npos; at = path.find(newline)) {
      path.replace(at, newline.size(), "\n");
    }
    return path;
  }
  return {};
}

}  // namespace

Modules::Modules(LedgerWriter& ledger, Names& names) : ledger_(ledger), names_(names) {
  const std::vector<Loaded> list = list_loaded();
  const std::size_t from_start_up = count_modules_from_start_up();
  for (std::size_t i = 0; i < list.size(); ++i) {
    const auto holds = [&](const void* address) {
      return reinterpret_cast<std::uintptr_t>(address) - list[i].start <
             list[i].end - list[i].start;
    };
    if (i < from_start_up || holds(pinned_loader) || holds(&pinned_loader))
      permanent_.emplace_back(list[i].start, list[i].end);
  }
}

bool Modules::is_permanent(std::uintptr_t address) const {
  return std::ranges::any_of(permanent_, [&](const auto& range) {
    return range.first < address && address <= range.second;
  });
}

std::uint32_t Modules::generation() {
  const std::uint64_t loads = count_loads();
  if (loads != loads_seen_) {
    // Listed outside our lock: a thread may come here while it holds the dynamic linker's.
    std::vector<Loaded> list = list_loaded();
    const std::lock_guard lock(mutex_);
    if (loads > loads_seen_) {
      for (Loaded& loaded : list) learn(std::move(loaded));
      loads_seen_ = loads;
    }
  }
  return generation_;
}

// An unloaded module stays known until another takes its place, so reloading it costs nothing.
void Modules::learn(Loaded loaded) {
  auto overlap = by_end_.upper_bound(loaded.start);
  while (overlap != by_end_.end() && overlap->second.loaded.start < loaded.end) {
    if (overlap->second.loaded == loaded) return;
    if (overlap->second.used) ++generation_;
    overlap = by_end_.erase(overlap);
  }
  const std::uintptr_t end = loaded.end;
  by_end_.emplace(end, Known{std::move(loaded)});
}

ledger::FrameRecord Modules::locate(std::uintptr_t return_address) {
  const std::uintptr_t call = return_address - 1;
  const std::lock_guard lock(mutex_);
  const auto found = by_end_.upper_bound(call);
  if (found == by_end_.end() || call < found->second.loaded.start) return {call, 0, 0};

  Known& module = found->second;
  if (!module.used) module.record = write_record(module.loaded);
  module.used = true;
  return {call - module.loaded.bias, module.record, 0};
}

Index Modules::write_record(const Loaded& loaded) {
  // The executable has no name, and a relative one depends on a past working folder.
  const std::string path = loaded.name.starts_with('/') ? loaded.name : mapped_file(loaded.start);
  const ledger::ModuleRecord content{names_.intern(path), names_.intern(loaded.build_id)};
  Index& record = records_[{content.path, content.build_id}];
  if (record == 0) record = ledger_.append<ledger::ModuleRecord>();
  if (record == 0) {
    ledger_.count_loss(ledger::Loss::names);
  } else {
    ledger_.at<ledger::ModuleRecord>(record) = content;
  }
  return record;
}

}  // namespace clleak::layer
