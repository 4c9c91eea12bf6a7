#include "common/platform/windows/injection.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <optional>

#include "common/platform/windows/users.hpp"
#include "common/text/strings.hpp"

// It must follow windows.h.
#include <winternl.h>

namespace clleak {
namespace {

// What the parent leaves for the library, in shared memory that is named after the child. It cannot
// go by the environment, since the program may give its child a new one.
struct Parcel {
  // The executable's own, and their place in it. That is null if they have not been changed.
  std::array<IMAGE_DATA_DIRECTORY, IMAGE_NUMBEROF_DIRECTORY_ENTRIES> directories;
  const void* place;
  std::size_t bytes_of_variables;  // which follow, each ended by a null
};

std::wstring parcel_name(DWORD pid) { return L"clleak-parcel-" + std::to_wstring(pid); }

template <class Value>
Value read_in(HANDLE process, const std::byte* address) {
  Value value{};
  ::ReadProcessMemory(process, address, &value, sizeof value, nullptr);  // NOLINT(*-sizeof-*)
  return value;
}

// An import's name has one byte for each character, in a code page that depends on the machine.
std::optional<std::string> name_to_import(const std::string& library) {
  const auto is_ascii = [](unsigned char letter) { return letter < 0x80; };
  const std::wstring path = native_path(library);
  if (std::ranges::all_of(library, is_ascii)) return narrow(path);
  std::string short_path = text_from(
      [&](wchar_t* text, DWORD size) { return ::GetShortPathNameW(path.c_str(), text, size); });
  if (short_path.empty() || !std::ranges::all_of(short_path, is_ascii)) return {};
  return short_path;
}

// Gives the executable a copy of its list of imports, with the library in front. That then starts
// before all its other DLLs. Returns false, with nothing changed, if the loader would not heed
// that.
bool add_first_import(HANDLE process, const std::string& library, Parcel& parcel) {
  PROCESS_BASIC_INFORMATION facts{};
  ::NtQueryInformationProcess(process, ProcessBasicInformation, &facts, sizeof facts, nullptr);
  constexpr std::size_t image_base_in_block = 16;
  const auto* base = read_in<const std::byte*>(
      process, reinterpret_cast<const std::byte*>(facts.PebBaseAddress) + image_base_in_block);
  const std::byte* headers = base + read_in<IMAGE_DOS_HEADER>(process, base).e_lfanew;
  const IMAGE_OPTIONAL_HEADER64 header =
      read_in<IMAGE_NT_HEADERS64>(process, headers).OptionalHeader;
  auto directories = std::to_array(header.DataDirectory);
  const std::optional<std::string> name = name_to_import(library);
  // A .NET program's imports are ignored. With no directory of the imported addresses, the loader
  // would look for those beside the list.
  if (!name || header.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC ||
      header.NumberOfRvaAndSizes < directories.size() ||
      directories[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].Size != 0 ||
      directories[IMAGE_DIRECTORY_ENTRY_IAT].Size == 0)
    return false;

  std::vector<IMAGE_IMPORT_DESCRIPTOR> list(1);
  const std::byte* next = base + directories[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  do {
    list.push_back(read_in<IMAGE_IMPORT_DESCRIPTOR>(process, next));
    next += sizeof(IMAGE_IMPORT_DESCRIPTOR);
  } while (list.back().Name != 0);

  // Two lists of one export, for its number and for its address; then the new list; then the name.
  const std::array<ULONGLONG, 4> export_1 = {IMAGE_ORDINAL_FLAG64 | 1, 0, IMAGE_ORDINAL_FLAG64 | 1,
                                             0};
  const auto list_bytes = static_cast<DWORD>(std::span(list).size_bytes());
  std::byte* room = allocate_above(process, base, sizeof export_1 + list_bytes + name->size() + 1);
  if (room == nullptr) return false;
  const auto start = static_cast<DWORD>(room - base);
  const DWORD list_start = start + sizeof export_1;
  list.front().OriginalFirstThunk = start;
  list.front().FirstThunk = start + sizeof export_1 / 2;
  list.front().Name = list_start + list_bytes;
  directories[IMAGE_DIRECTORY_ENTRY_IMPORT] = {list_start, list_bytes};
  directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = {};  // it would take the list's place

  const std::byte* place = headers + offsetof(IMAGE_NT_HEADERS64, OptionalHeader.DataDirectory);
  if (!overwrite(process, room, &export_1, sizeof export_1) ||
      !overwrite(process, base + list_start, list.data(), list_bytes) ||
      !overwrite(process, base + list.front().Name, name->data(), name->size()) ||
      !overwrite(process, place, &directories, sizeof directories))
    return false;
  parcel.directories = std::to_array(header.DataDirectory);
  parcel.place = place;
  return true;
}

// The thread runs this after the constructors of its DLLs, and before the executable's own code.
// kernel32 has the same address in every process.
bool queue_loading(HANDLE process, HANDLE thread, const std::string& library) {
  const std::wstring path = native_path(library);
  const std::size_t bytes = (path.size() + 1) * sizeof(wchar_t);
  void* room = ::VirtualAllocEx(process, nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  const auto load = std::bit_cast<PAPCFUNC>(
      ::GetProcAddress(::GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW"));
  return room != nullptr && overwrite(process, room, path.c_str(), bytes) &&
         ::QueueUserAPC(load, thread, reinterpret_cast<ULONG_PTR>(room)) != 0;
}

using View = std::unique_ptr<Parcel, decltype(&::UnmapViewOfFile)>;

View view_of(const UniqueFd& mapping, DWORD access) {
  return {static_cast<Parcel*>(::MapViewOfFile(handle_of(mapping), access, 0, 0, 0)),
          ::UnmapViewOfFile};
}

}  // namespace

std::byte* allocate_above(HANDLE process, const void* image, std::size_t bytes) {
  constexpr std::uintptr_t step = 64 << 10;
  const std::uintptr_t end =
      reinterpret_cast<std::uintptr_t>(image) + (std::uintptr_t{1} << 31U) - step;
  MEMORY_BASIC_INFORMATION region{};
  for (auto address = reinterpret_cast<std::uintptr_t>(image);
       address < end &&
       ::VirtualQueryEx(process, std::bit_cast<void*>(address), &region, sizeof region) != 0;) {
    const bool is_free = region.State == MEM_FREE;
    if (void* room = is_free ? ::VirtualAllocEx(process, std::bit_cast<void*>(address), bytes,
                                                MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
                             : nullptr)
      return static_cast<std::byte*>(room);
    address = (address + (is_free ? step : region.RegionSize) + step - 1) & -step;
  }
  return nullptr;
}

bool overwrite(HANDLE process, const void* address, const void* content, std::size_t bytes) {
  void* target = const_cast<void*>(address);
  MEMORY_BASIC_INFORMATION region{};
  ::VirtualQueryEx(process, address, &region, sizeof region);
  // Another thread may be running code on the same page.
  constexpr DWORD any_code = 0xf0;
  const DWORD writable = (region.Protect & any_code) != 0 ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE;
  DWORD before = 0;
  if (::VirtualProtectEx(process, target, bytes, writable, &before) == FALSE) return false;
  bool is_written = true;
  if (process == ::GetCurrentProcess()) {
    std::memcpy(target, content, bytes);
  } else {
    is_written = ::WriteProcessMemory(process, target, content, bytes, nullptr) != FALSE;
  }
  ::VirtualProtectEx(process, target, bytes, before, &before);
  return is_written;
}

bool inject(HANDLE process, HANDLE thread, const std::string& library,
            const std::vector<std::string>& variables) {
  // A child that could not load its first import would not start at all.
  BOOL is_32_bit = FALSE;
  ::IsWow64Process(process, &is_32_bit);
  if (is_32_bit != FALSE || !has_own_rights(process) || !is_readable(library)) return false;

  std::string text;
  for (const std::string& variable : variables) text += variable + '\0';
  const UniqueFd mapping = owning(::CreateFileMappingW(
      INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0,  // NOLINT(performance-no-int-to-ptr)
      static_cast<DWORD>(sizeof(Parcel) + text.size()),
      parcel_name(::GetProcessId(process)).c_str()));
  if (!mapping || ::GetLastError() == ERROR_ALREADY_EXISTS) return false;
  const View parcel = view_of(mapping, FILE_MAP_WRITE);
  // The child's own handle keeps the memory for as long as that lives.
  HANDLE childs = nullptr;
  if (!parcel || ::DuplicateHandle(::GetCurrentProcess(), handle_of(mapping), process, &childs,
                                   FILE_MAP_READ, FALSE, 0) == FALSE)
    return false;
  parcel->bytes_of_variables = text.copy(reinterpret_cast<char*>(parcel.get() + 1), text.size());
  return add_first_import(process, library, *parcel) || queue_loading(process, thread, library);
}

Arrival take_delivery() {
  const View parcel =
      view_of(owning(::OpenFileMappingW(FILE_MAP_READ, FALSE,
                                        parcel_name(::GetCurrentProcessId()).c_str())),
              FILE_MAP_READ);
  if (!parcel) return {};
  if (parcel->place != nullptr)
    overwrite(::GetCurrentProcess(), parcel->place, &parcel->directories,
              sizeof parcel->directories);
  return {
      parcel->place != nullptr,
      split({reinterpret_cast<const char*>(parcel.get() + 1), parcel->bytes_of_variables}, '\0')};
}

}  // namespace clleak
