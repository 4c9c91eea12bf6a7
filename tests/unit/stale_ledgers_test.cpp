#include <chrono>
#include <filesystem>

#include "common/ledger/folder.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"

using namespace clleak;
using namespace test;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

namespace {

void set_age(const std::string& path, std::chrono::minutes age) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - age);
}

std::string leave(const std::string& path, std::chrono::minutes age) {
  write_file(path, "content");
  set_age(path, age);
  return path;
}

}  // namespace

TEST_CASE("only the newest stale ledgers stay") {
  const Scratch folder;
  for (int i = 1; i <= 40; ++i) leave(folder / (std::to_string(i) + ".ledger"), i * 1min);
  remove_stale_ledgers(folder.path());
  CHECK(folder.ledgers().size() == most_stale_ledgers);
  CHECK(fs::exists(folder / "1.ledger"));
  CHECK_FALSE(fs::exists(folder / "17.ledger"));
}

TEST_CASE("the ledgers of a killed launcher stay together, however many they are") {
  const Scratch folder;
  fs::create_directory(folder / "run-killed");
  for (int i = 1; i <= 40; ++i)
    leave(folder / ("run-killed/" + std::to_string(i) + ".ledger"), i * 4h);
  remove_stale_ledgers(folder.path());
  CHECK(folder.ledgers().size() == 40);
}

TEST_CASE("old ledgers go, but not a running process's, a waiting launcher's or another file") {
  constexpr auto week = 7 * 24h;
  const Recording running;
  const Scratch& folder = running.folder;
  set_age(running.recorder->ledger.path(), week);
  for (const char* run : {"run-waiting", "run-killed"}) fs::create_directory(folder / run);
  const UniqueFd launcher = hold_folder(folder / "run-waiting");
  REQUIRE(launcher);
  const std::vector kept = {running.recorder->ledger.path(),
                            leave(folder / "run-waiting/1.ledger", week),
                            leave(folder / "notes.txt", week)};
  const std::vector gone = {leave(folder / "2.ledger", week),
                            leave(folder / "run-killed/3.ledger", week), folder / "run-killed"};

  remove_stale_ledgers(folder.path());
  for (const std::string& path : kept) CHECK(fs::exists(path));
  for (const std::string& path : gone) CHECK_FALSE(fs::exists(path));
}
