// The history of memory, against the log of a program that owns the clock.
#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <sstream>

#include "tests/support/audit.hpp"

using namespace test;

namespace {

using Numbers = std::vector<std::int64_t>;
using BytesOfLines = std::array<std::int64_t, 3>;

constexpr std::array marks_of_lines = {"base", "scratch", "late"};
constexpr std::int64_t sessions_bytes = 1024;

struct LoggedLevel {
  std::int64_t from = 0;
  std::int64_t until = 0;
  BytesOfLines bytes{};

  [[nodiscard]] std::int64_t total() const {
    return sessions_bytes + bytes[0] + bytes[1] + bytes[2];
  }
};

struct ClockedRun {
  explicit ClockedRun(const Words& arguments) {
    Words command = {program("clocked_memory")};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Audited run = audit(Way::launcher, on_fake("", command));
    check_clean(run);
    std::istringstream text(run.out);
    for (LoggedLevel next; text >> next.from >> next.bytes[0] >> next.bytes[1] >> next.bytes[2];) {
      if (!log.empty()) log.back().until = next.from;
      log.push_back(next);
    }
    log.pop_back();

    const Json& process = run.report["processes"].back();
    const Json& history = process["history"];
    peak = process["peak"]["bytes"];
    resolution = history.value("resolution_microseconds", std::int64_t{0});
    history["microseconds"].get_to(times);
    history["live_bytes"].get_to(live);
    history["highest_bytes"].get_to(highest);
    by_line.resize(times.size());
    for (const Json& path : history["paths"]) {
      const auto* line = std::ranges::find(marks_of_lines, site_mark(path));
      std::size_t row = path["first"];
      for (const std::int64_t bytes : line != marks_of_lines.end() ? path["bytes"] : Json::array())
        by_line.at(row++).at(line - marks_of_lines.begin()) += bytes;
    }
    for (const Json& objects : history["objects"]) {
      if (objects["object"] == "buffer") objects["bytes"].get_to(in_buffers);
    }
  }

  // The sample that holds at that time.
  [[nodiscard]] std::size_t row_at(std::int64_t time) const {
    return std::ranges::upper_bound(times, time) - times.begin() - 1;
  }

  std::vector<LoggedLevel> log;
  std::int64_t peak = 0;
  std::int64_t resolution = 0;
  Numbers times;
  Numbers live;
  Numbers highest;
  Numbers in_buffers;
  std::vector<BytesOfLines> by_line;
};

}  // namespace

TEST_CASE("the history has every release, spike and late phase, at its time and with its line",
          "[own-driver][linux]") {
  const ClockedRun run({"phases", GENERATE("unit=1048576", "unit=1")});
  CHECK(run.resolution == 0);
  REQUIRE(run.log.size() == 9);
  for (const LoggedLevel& level : run.log) {
    CAPTURE(level.from);
    for (std::size_t row = run.row_at(level.from); row <= run.row_at(level.until - 1); ++row) {
      REQUIRE(run.by_line[row] == level.bytes);
      REQUIRE(run.live[row] == level.total());
      REQUIRE(run.in_buffers[row] == level.total());
    }
  }
  CHECK(std::ranges::max(run.highest) == run.peak);
}

TEST_CASE("memory that comes and goes too often to list still has its share of the time",
          "[own-driver][linux]") {
  const int percent = GENERATE(10, 50, 90);
  const ClockedRun run({"cycles", "percent=" + std::to_string(percent)});
  CHECK(run.resolution > 6700);
  std::int64_t held = 0;
  for (std::size_t row = 0; row + 1 < run.times.size(); ++row)
    held += run.by_line[row][1] != 0 ? run.times[row + 1] - run.times[row] : 0;
  CHECK(std::abs(100 * held / run.times.back() - percent) <= 5);
}

TEST_CASE("a history of hours has a fixed size, and is true within its resolution",
          "[own-driver][linux]") {
  const ClockedRun run({"hours", "seed=" + std::to_string(GENERATE(1, 2, 3))});
  CHECK(run.times.back() > std::int64_t{4} * 3600 * 1'000'000);
  CHECK(run.times.size() <= 2400);
  CHECK(run.resolution <= run.times.back() / 256);
  CHECK(std::ranges::is_sorted(run.times));
  int long_levels = 0;
  int spikes = 0;
  int above_the_highest = 0;
  for (const LoggedLevel& level : run.log) {
    CAPTURE(level.from);
    const std::size_t row = run.row_at(level.from);
    above_the_highest += level.total() > run.highest[row + 1] ? 1 : 0;
    const bool is_long = level.until - level.from > run.resolution;
    const bool is_spike = level.bytes[2] != 0;
    if (!is_long && !is_spike) continue;
    ++(is_long ? long_levels : spikes);
    CHECK(run.by_line[row] == level.bytes);
    CHECK(run.by_line[run.row_at(level.until - 1)] == level.bytes);
    if (is_spike) CHECK(run.by_line[run.row_at(level.until)][2] == 0);
  }
  CHECK(above_the_highest == 0);
  CHECK(long_levels >= 40);
  CHECK(spikes == 12);
  CHECK(std::ranges::max(run.highest) == run.peak);
}

TEST_CASE("the history of a killed process has its last change, and its spike",
          "[own-driver][layer-alone]") {
  const Workspace workspace;
  Subprocess process =
      workspace.start(on_fake("", scenario("brief_peak meet")), {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "ready");
  ::kill(process.pid(), SIGKILL);
  process.wait();
  const Json record = workspace.report_on(process.pid()).report["processes"][0];
  const Numbers live = record["history"]["live_bytes"];
  CHECK(std::ranges::max(live) == record["peak"]["bytes"]);
  CHECK(live.back() < 2048);
}

TEST_CASE("while the peak keeps rising, a live report's lines add up to it",
          "[own-driver][layer-alone]") {
  const Workspace workspace;
  Subprocess process =
      workspace.start(on_fake("", scenario("ever_higher_peak")), {{"OPENCL_LAYERS", LAYER}});
  REQUIRE(process.read_line() == "rising");
  for (int reading = 0; reading < 10; ++reading) {
    const Json peak = workspace.report_on(process.pid()).report["processes"][0]["peak"];
    // The program never has the buffers of both its lines at once.
    REQUIRE(peak["paths"].size() == 2);
    CHECK(peak["paths"][0]["bytes"].get<std::int64_t>() + sessions_bytes == peak["bytes"]);
  }
  ::kill(process.pid(), SIGKILL);
  process.wait();
}
