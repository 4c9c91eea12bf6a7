// Files, folders, descriptors and file locks.
//
// On every system, the paths that these give are UTF-8 with forward slashes, and errors are errno
// values. On Windows a descriptor is a handle, or else one of the three standard numbers.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/platform/callback.hpp"

namespace clleak {

inline constexpr int standard_input = 0;
inline constexpr int standard_output = 1;
inline constexpr int standard_error = 2;

std::string error_text(int error);
[[noreturn]] void throw_system_error(const std::string& what, int error = errno);

class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void reset();
  // The caller must close it.
  [[nodiscard]] int release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

enum class OpenFor {
  reading,      // a file or a folder; it never blocks, even on a FIFO
  streaming,    // to read to its end; it waits for the writer of a FIFO
  updating,     // an existing file, to read and write
  creating,     // a new file that only this user can open
  writing,      // it is made if it is missing, and keeps its content
  overwriting,  // it is made if it is missing, and emptied
};

// On failure the result is empty and errno is set. No descriptor survives exec.
UniqueFd open_file(const std::string& path, OpenFor purpose);

// Runs `work` so that it can open files even if the program has used up its descriptors, and so
// that the program never finds those files among its own. `work` must not throw.
void run_with_own_descriptors(Callback work);

// Returns false with errno set.
bool write_all(int fd, std::string_view data);
// As write_all, but a closed pipe or a size limit raises no signal, which would end the program.
void write_without_signals(int fd, std::string_view data);
// Returns how many bytes it read, or -1 with errno set.
std::int64_t read_at(const UniqueFd& file, std::uint64_t offset, std::span<std::byte> bytes);
// Likewise from the present position. It gives 0 at the end.
std::int64_t read_some(const UniqueFd& file, std::span<char> bytes);
// Adds to `content` until that has `size` bytes or the file ends. Returns false with errno set.
bool read_up_to(const UniqueFd& file, std::size_t size, std::string& content);
// As much of the file as could be read, up to this limit.
inline constexpr std::size_t most_bytes_read = std::size_t{64} << 20;
std::string read_file(const std::string& path);

// Marks the file as in use, for as long as it is open or mapped. Returns false with errno set.
bool lock_file(const UniqueFd& file);
// Whether someone else has that lock.
bool is_locked(const UniqueFd& file);
// Marks the folder as in use, for as long as the result is open. On failure that is empty.
UniqueFd hold_folder(const std::string& path);
// Whether someone does. Nothing if this process may not look. It does not use malloc on Linux.
std::optional<bool> is_folder_held(const std::string& path);
// A shared lock on one byte, which may lie past the end. It lasts until the descriptor is closed,
// and needs only the right to read.
bool lock_byte(const UniqueFd& file, std::int64_t offset);
// Whether someone else has it.
bool is_byte_locked(const UniqueFd& file, std::int64_t offset);

// Keeps other writers of reports out until the descriptor is closed. It waits for them only so
// long, since the program itself may have locked the whole file.
void take_turn_to_write(const UniqueFd& file, std::chrono::seconds patience);

struct FileStatus {
  bool is_link = false;
  std::uint64_t size = 0;
  std::chrono::system_clock::time_point modified;
};

// Of the path itself, not of what it links to.
std::optional<FileStatus> file_status(const std::string& path);
// These three set errno when they return false.
bool file_exists(const std::string& path);
bool is_readable(const std::string& path);
bool is_executable(const std::string& path);
// Its device and inode. Nothing if the descriptor is closed.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;
std::optional<FileIdentity> identity_of(int fd);
// Sets the time of its last change to now.
void touch_file(const std::string& path);

// Whole paths, sorted. Empty if the folder cannot be listed.
std::vector<std::string> entries_of(const std::string& folder);
// Makes it if it is missing. Throws std::system_error if another user owns it or can write to it.
void make_private_folder(const std::string& path);
// Adds random letters to `prefix`, and returns the path. Throws std::system_error.
std::string make_unique_folder(const std::string& prefix);
// Replaces `to` in one step. Returns false with errno set.
bool rename_file(const std::string& from, const std::string& to);
// Gives an existing file new content, whole or not at all. Throws std::system_error.
void replace_content(const std::string& path, std::string_view content);
// These two do nothing if they cannot.
void remove_file(const std::string& path);
void remove_folder_if_empty(const std::string& path);
// It may not exist.
std::string temporary_folder();
// With forward slashes, for a path that the program or its debug information has given.
std::string with_slashes(std::string path);
// Empty if it has been removed.
std::string working_folder();

}  // namespace clleak
