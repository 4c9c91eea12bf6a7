#include "tools/cli/output/output_file.hpp"

#include <filesystem>

#include "common/platform/processes.hpp"
#include "common/platform/standard_streams.hpp"
#include "tools/cli/read/input_file.hpp"

namespace clleak {

std::string expand_file_pattern(std::string_view pattern, int pid) {
  std::string path;
  while (!pattern.empty()) {
    const std::string_view code = pattern.substr(0, 2);
    if (code == "%p") {
      path += std::to_string(pid);
    } else if (code == "%h") {
      path += host_name();
    } else {
      path += pattern.front();
    }
    pattern.remove_prefix(code == "%p" || code == "%h" || code == "%%" ? 2 : 1);
  }
  return path;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path_, ignored);
  const bool exists = std::filesystem::exists(status);
  // Opening /dev/stdout afresh would write over what the program has printed to a file.
  file_ = standard_stream_at(path_);
  is_stream_ = file_ || (exists && !std::filesystem::is_regular_file(status));
  if (!file_) file_ = open_file(path_, OpenFor::writing);
  if (!file_) fail();
  remove_if_unused_ = !exists;
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (remove_if_unused_ && std::filesystem::is_empty(path_, ignored)) remove_file(path_);
}

void OutputFile::clear() {
  remove_if_unused_ = false;
  if (is_stream_) return;
  // By name, since the program may have removed or replaced the file.
  UniqueFd reopened = open_file(path_, OpenFor::overwriting);
  if (!reopened) fail();
  file_ = std::move(reopened);
}

void OutputFile::write(std::optional<WallTime> shared_since,
                       const std::function<std::string(std::string_view)>& render) {
  UniqueFd turn;
  std::string others;
  if (shared_since && !is_stream_) {
    turn = open_file(path_, OpenFor::writing);
    if (!turn) fail();
    take_turn_to_write(turn, std::chrono::minutes(1));
    const std::optional<FileStatus> status =
        file_status(std::filesystem::canonical(path_).string());
    if (status && status->size > 0 && status->modified > *shared_since)
      others = InputFile(path_, report_limit).whole();
  }
  const std::string content = render(others);
  clear();
  if (!write_all(file_.get(), content)) fail();
}

bool OutputFile::collides_with(const OutputFile& other) const {
  return !is_stream_ && identity_of(file_.get()) == identity_of(other.file_.get());
}

void OutputFile::fail() const {
  const int error = errno;
  throw_system_error("cannot write " + path_, error);
}

}  // namespace clleak
