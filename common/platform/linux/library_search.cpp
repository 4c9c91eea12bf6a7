#include "common/platform/linux/library_search.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>
#include <span>

#include "common/platform/files.hpp"
#include "common/platform/linux/dynamic_section.hpp"
#include "common/platform/modules.hpp"
#include "common/platform/process_exit.hpp"

// The linker defines it: the ELF header of the module that this code ends up in.
extern "C" const Elf64_Ehdr own_elf_header __asm__("__ehdr_start")
    __attribute__((visibility("hidden")));

namespace clleak {
namespace {

// RPATH, LD_LIBRARY_PATH, RUNPATH and the system's folders, as they apply to that module.
std::vector<std::string> search_folders(const void* requester) {
  link_map* module = module_at(requester);
  Dl_serinfo size{};
  if (module == nullptr || ::dlinfo(module, RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> room(size.dls_size / sizeof size + 1, size);
  if (::dlinfo(module, RTLD_DI_SERINFO, room.data()) != 0) return {};
  std::vector<std::string> folders;
  for (const Dl_serpath& folder : std::span(&room.front().dls_serpath[0], size.dls_cnt))
    folders.emplace_back(folder.dls_name);
  return folders;
}

// The list does not say where the system's own folders start, but the C library is in the first of
// them. Where /lib is a link to /usr/lib, the second is the same folder again.
std::size_t first_system_folder(const std::vector<std::string>& folders) {
  const std::vector<AddressRange> exit = code_of_exit();
  const std::filesystem::path c_library =
      module_path_at(std::bit_cast<const void*>(exit.empty() ? 0 : exit.front().start));
  for (std::size_t index = folders.size(); index-- > 0;) {
    std::error_code missing;
    if (std::filesystem::equivalent(folders[index], c_library.parent_path(), missing)) return index;
  }
  return folders.size();
}

}  // namespace

std::vector<std::string> cached_libraries(std::string_view cache, std::string_view name) {
  struct Entry {
    std::int32_t flags;
    std::uint32_t name;
    std::uint32_t path;
    std::uint32_t unused;
    std::uint64_t processor_features;
  };
  constexpr std::string_view magic = "glibc-ld.so.cache1.1";
  constexpr std::size_t header_size = 48;
  // Before glibc 2.32, a table in an older format comes first.
  cache.remove_prefix(std::min(cache.find(magic), cache.size()));
  if (cache.size() < header_size) return {};
  std::uint32_t count = 0;
  std::memcpy(&count, &cache[magic.size()], sizeof count);
  const auto text_at = [&](std::size_t offset) {
    const std::string_view rest = cache.substr(std::min(offset, cache.size()));
    return rest.substr(0, rest.find('\0'));
  };

  std::vector<std::string> paths;
  const std::size_t present = (cache.size() - header_size) / sizeof(Entry);
  for (std::size_t index = 0; index < std::min<std::size_t>(count, present); ++index) {
    Entry entry{};
    std::memcpy(&entry, &cache[header_size + index * sizeof entry], sizeof entry);
    if (entry.processor_features == 0 && text_at(entry.name) == name)
      paths.emplace_back(text_at(entry.path));
  }
  return paths;
}

bool is_for_another_machine(const std::string& path) {
  Elf64_Ehdr header{};
  read_at(open_file(path, OpenFor::reading), 0, std::as_writable_bytes(std::span(&header, 1)));
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != own_elf_header.e_machine);
}

std::vector<std::string> library_candidates(const std::string& name, const void* requester) {
  std::vector<std::string> paths = search_folders(requester);
  const auto cache_position = static_cast<std::ptrdiff_t>(first_system_folder(paths));
  for (std::string& path : paths) {
    std::error_code no_working_folder;
    path = std::filesystem::absolute(path, no_working_folder) / name;
  }
  const std::vector<std::string> cached = cached_libraries(read_file("/etc/ld.so.cache"), name);
  paths.insert(paths.begin() + cache_position, cached.begin(), cached.end());
  std::erase_if(paths, [](const std::string& path) {
    return !open_file(path, OpenFor::reading) || is_for_another_machine(path);
  });
  return paths;
}

}  // namespace clleak
