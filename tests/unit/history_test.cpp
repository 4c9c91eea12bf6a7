#include <cmath>

#include "common/ledger/growth_rule.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/evidence/samples.hpp"

using namespace clleak;
using namespace clleak::layer;
using namespace test;

namespace {

// `shape` takes the share of the run that has passed.
std::vector<std::uint64_t> series(std::size_t size, double (*shape)(double)) {
  std::vector<std::uint64_t> values;
  for (std::size_t i = 1; i <= size; ++i) {
    values.push_back(static_cast<std::uint64_t>(
        1e4 * shape(static_cast<double>(i) / static_cast<double>(size))));
  }
  return values;
}

// The minima of one stack's objects, after the same random calls with timed samples at random.
std::vector<std::uint64_t> minima_after(unsigned calls_seed, unsigned clock_seed) {
  const Recording recording;
  Recorder& recorder = *recording.recorder;
  const Index stack = recorder.stacks.capture("clCreateBuffer");
  Dice calls(calls_seed);
  Dice clock(clock_seed);
  std::size_t live = 0;
  for (int step = 0; step < 3000; ++step) {
    if (clock.below(10) == 0) recorder.history.sample_by_time();
    if (live > 0 && calls.below(5) < 2) {
      recorder.references.release({fake_address(--live), ObjectType::buffer});
    } else {
      recorder.lifetimes.add({.handle = {fake_address(live++), ObjectType::buffer},
                              .stack = stack,
                              .call_number = recorder.history.count_call()});
    }
  }
  const Snapshot snapshot = recording.read();
  CHECK(snapshot.samples.size() <= 2 * layer::History::series_length);
  return minima_by_calls(snapshot, [](const auto& sample) { return sample.site_minima[0]; });
}

}  // namespace

TEST_CASE("a steady rise is told from other shapes, at any resolution") {
  using Shape = double (*)(double);
  const auto [name, shape, rises] = GENERATE(table<std::string, Shape, bool>({
      {"a line", [](double x) { return x; }, true},
      {"a line on a large pool", [](double x) { return 50 + x; }, true},
      {"a line after some set-up", [](double x) { return std::max(x - 0.3, 0.0); }, true},
      {"ever faster", [](double x) { return x * x; }, true},
      {"a line, released at the end", [](double x) { return x < 0.95 ? x : 0; }, true},
      {"a staircase", [](double x) { return std::floor(x * 10); }, true},
      {"a rising saw-tooth", [](double x) { return x + std::fmod(x, 0.05); }, true},
      {"level", [](double) { return 1.0; }, false},
      {"a pool that fills", [](double x) { return std::min(x, 0.7); }, false},
      {"a cache that warms up", [](double x) { return 1 - std::exp(-2 * x); }, false},
      {"one step", [](double x) { return x < 0.6 ? 1.0 : 9.0; }, false},
      {"two batches", [](double x) { return std::fmod(x, 0.501); }, false},
      {"one batch, halfway", [](double x) { return x < 0.6 ? x : 0; }, false},
      {"a batch at the end", [](double x) { return std::max(x - 0.7, 0.0); }, false},
  }));
  CAPTURE(name);
  for (std::size_t size = 64; size <= 128; size += 7)
    CHECK((ledger::steady_rise(series(size, shape)) > 0) == rises);
}

TEST_CASE("the clock has no say in the samples that verdicts use") {
  const unsigned seed = GENERATE(range(1U, 6U));
  const std::vector<std::uint64_t> minima = minima_after(seed, 1);
  CHECK(minima.size() >= layer::History::series_length / 2);
  CHECK(minima.back() > 0);
  CHECK(minima == minima_after(seed, 2));
}

TEST_CASE("the largest stacks get the histories") {
  std::array<ledger::Column, 2> slots{};
  Columns columns(slots);
  CHECK(columns.claim(1, 10, {1, 1, 0}));
  CHECK(columns.claim(2, 20, {1, 2, 0}));
  CHECK_FALSE(columns.claim(3, 20, {2, 3, 0}));
  CHECK(columns.claim(3, 21, {3, 3, 0}) == 0);
  CHECK_FALSE(columns.find(1));
  CHECK(slots[0].since == 3);
}
