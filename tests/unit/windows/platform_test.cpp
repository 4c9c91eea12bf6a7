#include <filesystem>
#include <random>

#include "common/platform/windows/command_line.hpp"
#include "tests/support/catch.hpp"
#include "tools/cli/platform/windows/symbols/pdb_lines.hpp"

using namespace clleak;

TEST_CASE("any words come back from their command line") {
  std::mt19937 dice(1);
  const std::vector<std::string> pieces = {"a", " ", "\t", "\"", "\\", "世"};
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> words(1 + dice() % 4);
    for (std::string& word : words) {
      for (unsigned left = dice() % 6; left > 0; --left) word += pieces[dice() % pieces.size()];
    }
    words.insert(words.begin(), "C:\\a folder\\app.exe");
    std::vector<std::string> again;
    for (const CommandWord& word : split_command_line(command_line_for(words)))
      again.push_back(word.text);
    REQUIRE(again == words);
  }
}

TEST_CASE("Microsoft's symbols become plain qualified names") {
  CHECK(undecorated_name("?grow@Pool@gpu@@QEBA_NXZ") == "gpu::Pool::grow");
  CHECK(undecorated_name("?broken") == "?broken");
}

TEST_CASE("std::filesystem takes UTF-8") {
  CHECK(std::filesystem::path(std::string("é/世/😀")).native() == L"é/世/😀");
}
