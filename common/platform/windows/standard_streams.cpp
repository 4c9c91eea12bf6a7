#include "common/platform/standard_streams.hpp"

#include "common/platform/windows/win32.hpp"

namespace clleak {
namespace {

UniqueFd copy_of(int stream) {
  HANDLE copy = nullptr;
  ::DuplicateHandle(::GetCurrentProcess(), handle_of(stream), ::GetCurrentProcess(), &copy, 0,
                    FALSE, DUPLICATE_SAME_ACCESS);
  return owning(copy);
}

}  // namespace

// Linux's names for the two work too, so that one script serves on both systems.
UniqueFd standard_stream_at(const std::string& path) {
  if (path == "/dev/stdout") return copy_of(standard_output);
  if (path == "/dev/stderr") return copy_of(standard_error);
  UniqueFd file = owning(::CreateFileW(native_path(path).c_str(), GENERIC_WRITE,
                                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                       nullptr, OPEN_EXISTING, 0, nullptr));
  // A device such as NUL or CON, or a pipe, is no file that could be opened again.
  if (file && ::GetFileType(handle_of(file)) != FILE_TYPE_DISK) return file;
  if (!file) file = open_file(path, OpenFor::reading);  // cmd.exe shares its own only for reading
  for (const int stream : {standard_error, standard_output}) {
    if (file && identity_of(stream) == identity_of(file.get())) return copy_of(stream);
  }
  return {};
}

// A handle that is opened later never becomes a standard stream by itself.
void fill_closed_standard_streams() {}

StandardErrorWatch::StandardErrorWatch() = default;

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): on Linux it has state
bool StandardErrorWatch::is_still_stderr() const {
  return ::GetFileType(handle_of(standard_error)) != FILE_TYPE_UNKNOWN;
}

}  // namespace clleak
