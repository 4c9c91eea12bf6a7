// Descriptors 0 to 2, which may be closed, or may since have been given to other files.
#pragma once

#include <string>
#include <vector>

#include "common/platform/files.hpp"

namespace clleak {

// A second descriptor for stdout or stderr, if that is where the path leads.
UniqueFd standard_stream_at(const std::string& path);

// Takes the number of any of the three that is closed, so that no file opened later gets it.
// Reading and writing still fail there, and a program that this process starts finds it closed.
void fill_closed_standard_streams();

// A program whose stderr is closed gets descriptor 2 for the next file that it opens. Nothing in
// the system tells that file from a stderr, so this goes by what was open when it was made.
class StandardErrorWatch {
 public:
  StandardErrorWatch();

  // Whether descriptor 2 is the stderr of then, or was plainly redirected. It does not use malloc.
  [[nodiscard]] bool is_still_stderr() const;

 private:
  // Empty if stderr was closed. It has the other descriptors' files too: pytest, for one, keeps the
  // real stderr under another number while a test runs.
  std::vector<FileIdentity> open_then_;
};

}  // namespace clleak
