#include "common/platform/windows/win32.hpp"

#include <algorithm>
#include <array>
#include <system_error>

namespace clleak {

constexpr DWORD elevation_required = 740;  // MinGW's headers lack ERROR_ELEVATION_REQUIRED.

std::wstring wide(std::string_view text) {
  std::wstring result(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  result.resize(::MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size));
  return result;
}

std::string narrow(std::wstring_view text) {
  std::string result(3 * text.size(), '\0');
  result.resize(::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                      result.data(), static_cast<int>(result.size()), nullptr,
                                      nullptr));
  return result;
}

std::wstring native_path(std::string_view path) {
  std::wstring result = wide(path);
  std::ranges::replace(result, L'/', L'\\');
  return result;
}

UniqueFd owning(HANDLE handle) {
  const auto number = static_cast<int>(std::bit_cast<std::intptr_t>(handle));
  return succeeded(number > 0 ? TRUE : FALSE) ? UniqueFd(number) : UniqueFd();
}

// A handle is a multiple of 4, and never 0.
HANDLE handle_of(int fd) {
  constexpr std::array streams = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  if (fd < 0) return nullptr;
  return fd < std::ssize(streams) ? ::GetStdHandle(streams.at(fd))
                                  : std::bit_cast<HANDLE>(std::intptr_t{fd});
}

bool succeeded(BOOL result) {
  if (result != FALSE) return true;
  switch (const DWORD error = ::GetLastError()) {
    case ERROR_PATH_NOT_FOUND: errno = ENOENT; break;
    case ERROR_BAD_EXE_FORMAT: errno = ENOEXEC; break;
    case elevation_required: errno = EPERM; break;
    case ERROR_NO_DATA: errno = EPIPE; break;
    default: {
      const std::error_condition usual =
          std::system_category().default_error_condition(static_cast<int>(error));
      errno = usual && usual.category() == std::generic_category() ? usual.value() : EIO;
    }
  }
  return false;
}

}  // namespace clleak
