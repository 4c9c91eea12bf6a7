// Reads the files that the user names, up to a limit for each sort.
#pragma once

#include <cstdint>
#include <new>
#include <string>
#include <string_view>

#include "common/platform/files.hpp"
#include "common/platform/threads.hpp"

namespace clleak {

struct InputLimit {
  const char* what;
  std::uint64_t bytes;
};
inline constexpr InputLimit rules_limit{"a file of rules", std::uint64_t{64} << 20};
inline constexpr InputLimit report_limit{"a saved report", std::uint64_t{512} << 20};

// While it lives, running out of memory ends clleak with a message that names the file. An
// exception would not do: the JSON library's destructors allocate, and would then abort.
class BlameFileForMemory : ScopeGuard {
 public:
  explicit BlameFileForMemory(const std::string& path);
  ~BlameFileForMemory();

 private:
  std::string message_;
  const std::string* outer_message_;
  std::new_handler outer_handler_;
};

// It may be a pipe or a device. Keep it while its text is parsed, since it has the guard above. Its
// methods throw std::runtime_error that names the file.
class InputFile {
 public:
  InputFile(std::string path, InputLimit limit);

  // The first `bytes`, or all if it has no more.
  std::string_view start(std::size_t bytes);
  std::string_view whole();

 private:
  [[noreturn]] void refuse_as_too_large() const;

  std::string path_;
  InputLimit limit_;
  UniqueFd file_;
  BlameFileForMemory blame_;
  std::string content_;
};

}  // namespace clleak
