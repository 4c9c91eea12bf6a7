#include "common/platform/modules.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>

#include "common/platform/short_lock.hpp"
#include "common/platform/windows/image.hpp"
#include "common/platform/windows/module_events.hpp"
#include "common/text/strings.hpp"

// The start of what the loader keeps about a module, and of what it tells of one that comes or
// goes.
struct LoadersEntry {
  std::array<void*, 6> links;
  void* base;
  std::array<void*, 6> entry_point_size_and_names;
  ULONG flags;
  SHORT load_count;  // -1 if it can never be unloaded
};
struct LoadersNews {
  std::array<void*, 3> flags_and_names;
  void* base;
};
extern "C" {
LONG WINAPI LdrEnumerateLoadedModules(void*, void(WINAPI*)(LoadersEntry*, void*, BOOLEAN*), void*);
LONG WINAPI LdrRegisterDllNotification(ULONG, void(WINAPI*)(ULONG, const LoadersNews*, void*),
                                       void*, void**);
}

namespace clleak {
namespace {

std::string path_of(HMODULE module) {
  return with_slashes(text_from(
      [&](wchar_t* text, DWORD size) { return ::GetModuleFileNameW(module, text, size); }));
}

// Null if no module has that address.
HMODULE module_at(const void* address, DWORD how = GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT) {
  HMODULE module = nullptr;
  if (address != nullptr) {
    ::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | how,
                         static_cast<const wchar_t*>(address), &module);
  }
  return module;
}

LoadedModule describe_module(void* base) {
  const Image image = Image::loaded_at(base);
  auto* const module = static_cast<HMODULE>(base);
  return {AddressRange::at(base, image.loaded_size()), reinterpret_cast<std::uintptr_t>(base),
          module == ::GetModuleHandleW(nullptr) ? "" : path_of(module), image.build_id()};
}

// A thread in an OpenCL call must not need the loader's lock: a DLL's constructor may hold that
// while it waits for the thread. So this keeps a list of its own.
class ModuleList {
 public:
  ModuleList() {
    module_at(reinterpret_cast<const void*>(&path_of), GET_MODULE_HANDLE_EX_FLAG_PIN);
    void* registration = nullptr;
    ::LdrRegisterDllNotification(0, hear, this, &registration);
    const auto add_one = [](LoadersEntry* entry, void* list, BOOLEAN* /*stop*/) {
      LoadedModule module = describe_module(entry->base);
      const bool is_permanent = entry->load_count == -1 || module.name.empty();
      static_cast<ModuleList*>(list)->add(std::move(module), is_permanent);
    };
    ::LdrEnumerateLoadedModules(nullptr, add_one, this);
  }

  std::vector<LoadedModule> copy() {
    const std::lock_guard lock(mutex_);
    return modules_;
  }

  std::atomic<std::uint64_t> loads = 0;
  std::atomic<std::size_t> permanent = 0;  // they come first
  std::atomic<void (*)(const LoadedModule&, bool)> handler = nullptr;

 private:
  void add(LoadedModule module, bool is_permanent) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(modules_, module.bias, &LoadedModule::bias) > 0) return;
    const auto place =
        is_permanent ? static_cast<std::ptrdiff_t>(permanent++) : std::ssize(modules_);
    modules_.insert(modules_.begin() + place, std::move(module));
    ++loads;
  }

  void remove(std::uintptr_t base) {
    const std::lock_guard lock(mutex_);
    std::erase_if(modules_, [&](const LoadedModule& module) { return module.bias == base; });
  }

  static void WINAPI hear(ULONG reason, const LoadersNews* news, void* own) noexcept try {
    const KeepErrno keep_errno;
    auto& list = *static_cast<ModuleList*>(own);
    const bool is_loaded = reason == 1;
    // Wine says that each module goes as the process ends, but all stay where they are.
    if (!is_loaded && this_system::has_killed_threads()) return;
    const LoadedModule module = describe_module(news->base);
    is_loaded ? list.add(module, false) : list.remove(module.bias);
    if (const auto tell = list.handler.load()) tell(module, is_loaded);
  } catch (const std::exception&) {  // there is no memory, or the lock's owner has been killed
  }

  Mutex mutex_;
  std::vector<LoadedModule> modules_;
};

ModuleList& module_list() {
  static ModuleList& list = *new ModuleList;
  return list;
}

thread_local DWORD last_library_error = 0;

void* noting_failure(void* result) {
  if (result == nullptr) last_library_error = ::GetLastError();
  return result;
}

}  // namespace

void follow_modules(void (*handler)(const LoadedModule&, bool)) { module_list().handler = handler; }

std::vector<LoadedModule> loaded_modules() { return module_list().copy(); }

std::uint64_t count_module_loads() { return module_list().loads; }

std::size_t count_modules_from_start_up() { return module_list().permanent; }

std::string file_of_module(const LoadedModule& module) {
  return module.name.empty() ? path_of(nullptr) : module.name;
}

std::size_t unwind_uncached(std::span<void*> addresses) {
  addresses = addresses.first(::RtlCaptureStackBackTrace(0, static_cast<DWORD>(addresses.size()),
                                                         addresses.data(), nullptr));
  // Wine goes on past the null address that ends a stack.
  return std::ranges::find(addresses, nullptr) - addresses.begin();
}

void unwind_until(bool (*is_last)(const void*, void*), void* data) {
  std::array<void*, 128> addresses{};
  for (const void* address : std::span(addresses).first(unwind_uncached(addresses))) {
    if (is_last(address, data)) return;
  }
}

bool module_contains(const void* address, std::string_view bytes) {
  const Image image = Image::loaded_at(module_at(address));
  return std::ranges::any_of(image.sections(), [&](const IMAGE_SECTION_HEADER& section) {
    const auto content = image.table<char>(section.VirtualAddress, section.Misc.VirtualSize);
    return (section.Characteristics & (IMAGE_SCN_MEM_READ | IMAGE_SCN_MEM_DISCARDABLE)) ==
               IMAGE_SCN_MEM_READ &&
           contains({content.data(), content.size()}, bytes);
  });
}

std::string module_name_at(const void* address) {
  return module_at(address) == ::GetModuleHandleW(nullptr) ? "" : module_path_at(address);
}

std::string dynamic_linker_path() { return path_of(::GetModuleHandleW(L"ntdll.dll")); }

std::string module_path_at(const void* address) {
  HMODULE module = module_at(address);
  return module != nullptr ? path_of(module) : "";
}

bool keep_module_loaded(const void* address) {
  return module_at(address, GET_MODULE_HANDLE_EX_FLAG_PIN) != nullptr;
}

// Windows has no global scope, so any module's export will do.
void* find_global_symbol(const char* name) {
  for (const LoadedModule& module : loaded_modules()) {
    if (void* symbol = function_in<void>(std::bit_cast<HMODULE>(module.bias), name)) return symbol;
  }
  return nullptr;
}

void* find_global_definition(const char* name) { return find_global_symbol(name); }

void* find_symbol_from(const std::string& loaded_module, const char* name) {
  const std::wstring path = native_path(loaded_module);
  return function_in<void>(::GetModuleHandleW(path.empty() ? nullptr : path.c_str()), name);
}

void* open_library(const std::string& name, Binding /*binding*/) {
  // A library that is named by its path may need others beside it. And a failure must show no
  // dialog.
  const DWORD search =
      std::filesystem::path(name).is_absolute() ? LOAD_WITH_ALTERED_SEARCH_PATH : 0;
  DWORD mode = 0;
  ::SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  void* library = noting_failure(::LoadLibraryExW(native_path(name).c_str(), nullptr, search));
  ::SetThreadErrorMode(mode, nullptr);
  return library;
}

void* find_symbol(void* library, const char* name) {
  return noting_failure(function_in<void>(static_cast<HMODULE>(library), name));
}

std::string library_error() {
  const DWORD error = std::exchange(last_library_error, 0);
  if (error == 0) return {};
  return std::string(trimmed(text_from([&](wchar_t* text, DWORD size) {
    return ::FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                            error, 0, text, size, nullptr);
  })));
}

}  // namespace clleak
