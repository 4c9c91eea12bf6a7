#include "tools/cli/read/input_file.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "common/options/options.hpp"
#include "common/text/printable.hpp"

namespace clleak {
namespace {

const std::string* no_memory_message = nullptr;

[[noreturn]] void end_for_lack_of_memory() {
  write_all(standard_error, *no_memory_message);
  std::_Exit(status_clleak_failed);
}

}  // namespace

BlameFileForMemory::BlameFileForMemory(const std::string& path)
    : message_("clleak: there is not enough memory to read " + printable(path) + "\n"),
      outer_message_(std::exchange(no_memory_message, &message_)),
      outer_handler_(std::set_new_handler(end_for_lack_of_memory)) {}

BlameFileForMemory::~BlameFileForMemory() {
  std::set_new_handler(outer_handler_);
  no_memory_message = outer_message_;
}

InputFile::InputFile(std::string path, InputLimit limit)
    : path_(std::move(path)), limit_(limit), blame_(path_) {
  file_ = open_file(path_, OpenFor::streaming);
  if (!file_) throw_system_error("cannot read " + path_);
  std::error_code has_no_size;
  if (std::filesystem::file_size(path_, has_no_size) > limit_.bytes && !has_no_size)
    refuse_as_too_large();
}

std::string_view InputFile::start(std::size_t bytes) {
  if (!read_up_to(file_, bytes, content_)) throw_system_error("cannot read " + path_);
  return content_;
}

std::string_view InputFile::whole() {
  if (start(limit_.bytes).size() < limit_.bytes) return content_;
  std::string more;
  read_up_to(file_, 1, more);
  if (!more.empty()) refuse_as_too_large();
  return content_;
}

void InputFile::refuse_as_too_large() const {
  throw std::runtime_error(fmt::format("{} is larger than {} MiB, which is the limit for {}", path_,
                                       limit_.bytes >> 20U, limit_.what));
}

}  // namespace clleak
