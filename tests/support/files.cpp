#include "tests/support/files.hpp"

#include <filesystem>
#include <fstream>

#include "common/ledger/folder.hpp"
#include "common/platform/files.hpp"

namespace test {

namespace fs = std::filesystem;

Scratch::Scratch()
    : path_(clleak::make_unique_folder(
          (fs::canonical(fs::temp_directory_path()) / "clleak-test-").generic_string())) {}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::vector<std::string> Scratch::ledgers() const {
  std::vector<std::string> found;
  for (const auto& entry : fs::recursive_directory_iterator(path_)) {
    if (entry.path().extension() == clleak::ledger_extension)
      found.push_back(entry.path().generic_string());
  }
  return found;
}

void write_file(const std::string& path, const std::string& content) {
  std::ofstream(fs::path(path), std::ios::binary) << content;
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace test
