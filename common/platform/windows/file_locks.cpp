// Windows refuses to read or write a byte that someone else has locked, so these lie far past the
// end of any file. It lets go of a process's locks when that dies.
#include "common/platform/clock.hpp"
#include "common/platform/files.hpp"
#include "common/platform/windows/win32.hpp"

namespace clleak {
namespace {

constexpr std::int64_t byte_of_use = std::int64_t{1} << 62;
constexpr std::int64_t byte_of_turn = byte_of_use + 1;

bool lock_at(const UniqueFd& file, std::int64_t offset, DWORD flags) {
  OVERLAPPED position{};
  position.Pointer = std::bit_cast<void*>(offset);
  return succeeded(::LockFileEx(handle_of(file), flags, 0, 1, 0, &position));
}

// The only way to learn of a lock is to try one that it would keep out.
bool keeps_out(const UniqueFd& file, std::int64_t offset, DWORD flags) {
  if (!file) return false;
  if (!lock_at(file, offset, flags | LOCKFILE_FAIL_IMMEDIATELY))
    return ::GetLastError() == ERROR_LOCK_VIOLATION;
  OVERLAPPED position{};
  position.Pointer = std::bit_cast<void*>(offset);
  ::UnlockFileEx(handle_of(file), 0, 1, 0, &position);
  return false;
}

// A folder itself cannot be locked.
std::string holding_file(const std::string& folder) { return folder + "/held"; }

}  // namespace

bool lock_file(const UniqueFd& file) { return lock_at(file, byte_of_use, LOCKFILE_EXCLUSIVE_LOCK); }

bool is_locked(const UniqueFd& file) { return keeps_out(file, byte_of_use, 0); }

UniqueFd hold_folder(const std::string& path) {
  UniqueFd file =
      owning(::CreateFileW(native_path(holding_file(path)).c_str(), GENERIC_READ | GENERIC_WRITE,
                           FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                           OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, nullptr));
  return file && lock_file(file) ? std::move(file) : UniqueFd();
}

std::optional<bool> is_folder_held(const std::string& path) {
  if (!is_readable(path)) return {};
  return is_locked(open_file(holding_file(path), OpenFor::reading));
}

bool lock_byte(const UniqueFd& file, std::int64_t offset) { return lock_at(file, offset, 0); }

bool is_byte_locked(const UniqueFd& file, std::int64_t offset) {
  return keeps_out(file, offset, LOCKFILE_EXCLUSIVE_LOCK);
}

void take_turn_to_write(const UniqueFd& file, std::chrono::seconds patience) {
  const auto end = std::chrono::steady_clock::now() + patience;
  while (!lock_at(file, byte_of_turn, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY) &&
         ::GetLastError() == ERROR_LOCK_VIOLATION && std::chrono::steady_clock::now() < end)
    sleep_milliseconds(5);
}

}  // namespace clleak
