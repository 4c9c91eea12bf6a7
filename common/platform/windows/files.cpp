#include "common/platform/files.hpp"

#include <algorithm>

#include "common/platform/processes.hpp"
#include "common/platform/windows/win32.hpp"

namespace clleak {
namespace {

// Like Linux, it keeps nobody else from doing anything with the file.
UniqueFd open_shared(const std::string& path, DWORD access, DWORD disposition) {
  UniqueFd file = owning(::CreateFileW(
      wide(path).c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
      disposition, access == GENERIC_READ ? FILE_FLAG_BACKUP_SEMANTICS : 0, nullptr));
  // Of a folder, Windows says only that access is denied.
  if (!file && errno == EACCES) {
    const DWORD attributes = ::GetFileAttributesW(wide(path).c_str());
    if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0)
      errno = EISDIR;
  }
  return file;
}

// A console takes characters. Bytes would be read in its code page, which the program may change.
bool write_to_console(HANDLE console, std::string_view data) {
  const std::wstring text = wide(data);
  DWORD written = 0;
  for (std::size_t done = 0; done < text.size(); done += written) {
    if (!succeeded(::WriteConsoleW(console, &text[done], static_cast<DWORD>(text.size() - done),
                                   &written, nullptr)))
      return false;
  }
  return true;
}

DWORD size_of_one_transfer(std::size_t wanted) {
  return static_cast<DWORD>(std::min(wanted, std::size_t{1} << 30));
}

std::int64_t read_from(HANDLE file, void* bytes, std::size_t size, OVERLAPPED* position) {
  DWORD got = 0;
  if (::ReadFile(file, bytes, size_of_one_transfer(size), &got, position) != FALSE) return got;
  const DWORD error = ::GetLastError();
  if (error == ERROR_HANDLE_EOF || error == ERROR_BROKEN_PIPE) return 0;
  succeeded(FALSE);
  BY_HANDLE_FILE_INFORMATION facts{};
  ::GetFileInformationByHandle(file, &facts);
  if ((facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) errno = EISDIR;
  return -1;
}

std::string random_letters() {
  constexpr std::string_view alphabet = "0123456789abcdefghijklmnopqrstuvwxyz";
  std::string letters;
  for (std::uint64_t rest = new_random_id(); letters.size() < 8; rest /= alphabet.size())
    letters += alphabet[rest % alphabet.size()];
  return letters;
}

}  // namespace

void UniqueFd::reset() {
  if (fd_ >= 0) ::CloseHandle(handle_of(std::exchange(fd_, -1)));
}

UniqueFd open_file(const std::string& path, OpenFor purpose) {
  switch (purpose) {
    case OpenFor::reading:
    case OpenFor::streaming: return open_shared(path, GENERIC_READ, OPEN_EXISTING);
    case OpenFor::updating: return open_shared(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING);
    case OpenFor::creating: return open_shared(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW);
    case OpenFor::writing: return open_shared(path, GENERIC_WRITE, OPEN_ALWAYS);
    case OpenFor::overwriting: {
      UniqueFd file = open_shared(path, GENERIC_WRITE, OPEN_ALWAYS);
      return file && succeeded(::SetEndOfFile(handle_of(file))) ? std::move(file) : UniqueFd();
    }
  }
  return {};
}

// No program runs out of handles, and its C runtime knows nothing of these.
void run_with_own_descriptors(Callback work) { work(); }

bool write_all(int fd, std::string_view data) {
  HANDLE file = handle_of(fd);
  if (DWORD mode = 0; ::GetConsoleMode(file, &mode) != FALSE) return write_to_console(file, data);
  for (DWORD written = 0; !data.empty(); data.remove_prefix(written)) {
    if (!succeeded(
            ::WriteFile(file, data.data(), size_of_one_transfer(data.size()), &written, nullptr)))
      return false;
  }
  return true;
}

void write_without_signals(int fd, std::string_view data) { write_all(fd, data); }

// Windows moves the file's position even for a read that has its own.
std::int64_t read_at(const UniqueFd& file, std::uint64_t offset, std::span<std::byte> bytes) {
  LARGE_INTEGER before{};
  if (::GetFileType(handle_of(file)) != FILE_TYPE_DISK) {
    errno = ESPIPE;
    return -1;
  }
  ::SetFilePointerEx(handle_of(file), {}, &before, FILE_CURRENT);
  OVERLAPPED position{};
  position.Pointer = std::bit_cast<void*>(offset);
  const std::int64_t got = read_from(handle_of(file), bytes.data(), bytes.size(), &position);
  ::SetFilePointerEx(handle_of(file), before, nullptr, FILE_BEGIN);
  return got;
}

std::int64_t read_some(const UniqueFd& file, std::span<char> bytes) {
  return read_from(handle_of(file), bytes.data(), bytes.size(), nullptr);
}

std::optional<FileStatus> file_status(const std::string& path) {
  WIN32_FILE_ATTRIBUTE_DATA facts{};
  if (!succeeded(::GetFileAttributesExW(wide(path).c_str(), GetFileExInfoStandard, &facts)))
    return {};
  return FileStatus{(facts.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0,
                    std::uint64_t{facts.nFileSizeHigh} << 32U | facts.nFileSizeLow,
                    std::chrono::system_clock::time_point(
                        std::chrono::nanoseconds(nanoseconds_since_1970(facts.ftLastWriteTime)))};
}

bool file_exists(const std::string& path) { return file_status(path).has_value(); }

bool is_readable(const std::string& path) {
  return static_cast<bool>(open_file(path, OpenFor::reading));
}

bool is_executable(const std::string& path) {
  return static_cast<bool>(open_shared(path, GENERIC_EXECUTE, OPEN_EXISTING));
}

std::optional<FileIdentity> identity_of(int fd) {
  BY_HANDLE_FILE_INFORMATION facts{};
  if (::GetFileInformationByHandle(handle_of(fd), &facts) == FALSE) return {};
  return FileIdentity{facts.dwVolumeSerialNumber,
                      std::uint64_t{facts.nFileIndexHigh} << 32U | facts.nFileIndexLow};
}

void touch_file(const std::string& path) {
  FILETIME now{};
  ::GetSystemTimeAsFileTime(&now);
  ::SetFileTime(handle_of(open_shared(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING)), nullptr,
                nullptr, &now);
}

std::string make_unique_folder(const std::string& prefix) {
  for (;;) {
    std::string path = prefix + random_letters();
    if (succeeded(::CreateDirectoryW(wide(path).c_str(), nullptr))) return path;
    if (errno != EEXIST) throw_system_error(prefix.substr(0, prefix.rfind('/')));
  }
}

bool rename_file(const std::string& from, const std::string& to) {
  return succeeded(::MoveFileExW(wide(from).c_str(), wide(to).c_str(), MOVEFILE_REPLACE_EXISTING));
}

void replace_content(const std::string& path, std::string_view content) {
  const std::string fresh = path + "." + random_letters();
  UniqueFd file = open_file(fresh, OpenFor::creating);
  const bool is_written =
      file && write_all(file.get(), content) && succeeded(::FlushFileBuffers(handle_of(file)));
  file.reset();
  if (is_written && rename_file(fresh, path)) return;
  const int error = errno;
  remove_file(fresh);
  throw_system_error("cannot write " + path, error);
}

void remove_file(const std::string& path) { ::DeleteFileW(wide(path).c_str()); }

void remove_folder_if_empty(const std::string& path) { ::RemoveDirectoryW(wide(path).c_str()); }

std::string temporary_folder() {
  return with_slashes(
      text_from([](wchar_t* text, DWORD size) { return ::GetTempPathW(size, text); }));
}

// The way through UTF-16 replaces what is not UTF-8, at which std::filesystem would throw.
std::string with_slashes(std::string path) {
  path = narrow(wide(path));
  if (path.starts_with(R"(\\?\)") && path.size() > 5 && path[5] == ':') path.erase(0, 4);
  std::ranges::replace(path, '\\', '/');
  return path;
}

}  // namespace clleak
