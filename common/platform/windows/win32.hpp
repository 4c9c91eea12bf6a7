// Between Windows' ways and those of common/platform: text, handles and errors.
#pragma once

#include <windows.h>

#include <bit>
#include <string>
#include <string_view>

#include "common/platform/files.hpp"

namespace clleak {

std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);
// With backslashes, which the loader of DLLs and cmd.exe insist on.
std::wstring native_path(std::string_view path);

// For a function that fills a buffer of that size, and returns the length or else the size it
// needs.
template <class Fill>
std::string text_from(Fill fill) {
  std::wstring text(MAX_PATH, L'\0');
  for (;;) {
    const DWORD length = fill(text.data(), static_cast<DWORD>(text.size()));
    if (length < text.size()) return narrow({text.data(), length});
    text.resize(std::size_t{2} * length);
  }
}

// Windows promises that a handle fits in 32 bits. The result is empty for either kind of no handle.
UniqueFd owning(HANDLE handle);
HANDLE handle_of(int fd);
inline HANDLE handle_of(const UniqueFd& file) { return handle_of(file.get()); }

inline std::int64_t nanoseconds_since_1970(FILETIME time) {
  constexpr std::int64_t ticks_from_1601 = 116'444'736'000'000'000;
  return (std::bit_cast<std::int64_t>(time) - ticks_from_1601) * 100;
}

// Sets errno from GetLastError if the call has failed, and returns whether it has not.
bool succeeded(BOOL result);

template <class Function>
Function* function_in(HMODULE module, const char* name) {
  return module != nullptr ? std::bit_cast<Function*>(::GetProcAddress(module, name)) : nullptr;
}

}  // namespace clleak
