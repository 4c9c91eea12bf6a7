#include "common/platform/windows/win32.hpp"

#include <algorithm>
#include <array>
#include <locale>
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

// The linker puts this in place of std::codecvt<wchar_t, char>::do_in. GCC 12's std::filesystem
// gives its text as UTF-8, but through that function it would take each byte for a letter.
extern "C" std::codecvt_base::result widen_path(
    const void* /*facet*/, std::mbstate_t& /*state*/, const char* from, const char* from_end,
    const char*& from_next, wchar_t* to, const wchar_t* to_end,
    wchar_t*& to_next) __asm__("__wrap__ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_");
std::codecvt_base::result widen_path(const void* /*facet*/, std::mbstate_t& /*state*/,
                                     const char* from, const char* from_end, const char*& from_next,
                                     wchar_t* to, const wchar_t* to_end, wchar_t*& to_next) {
  const std::wstring text = wide({from, from_end});
  const bool fits = std::ssize(text) <= to_end - to;
  from_next = fits ? from_end : from;
  to_next = fits ? std::ranges::copy(text, to).out : to;
  return fits ? std::codecvt_base::ok : std::codecvt_base::error;
}

UniqueFd owning(HANDLE handle) {
  const auto number = static_cast<int>(reinterpret_cast<std::intptr_t>(handle));
  return succeeded(number > 0 ? TRUE : FALSE) ? UniqueFd(number) : UniqueFd();
}

// A handle is a multiple of 4, and never 0.
HANDLE handle_of(int fd) {
  constexpr std::array streams = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  if (fd < 0) return nullptr;
  if (fd < std::ssize(streams)) return ::GetStdHandle(streams.at(fd));
  return reinterpret_cast<HANDLE>(std::intptr_t{fd});  // NOLINT(performance-no-int-to-ptr)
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
