// The layer's summary of a queue and the CLI's rule, together, on a simulated device that calls
// back for every command.
#include <deque>

#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/evidence/queue_verdicts.hpp"

using namespace clleak;
using namespace clleak::layer;
using namespace test;

namespace {

class Simulation : Recording {
 public:
  CommandId enqueue(int count = 1) {
    Queue& queue = *commands_.queue(index_);
    for (int i = 0; i < count; ++i) {
      NewCommand command{.position = queue.position()};
      queue.add_callback(pending_.emplace_back(queue.add(command)));
    }
    return pending_.back();
  }

  // The device finishes commands without the program's knowing.
  void device_runs(std::size_t count) {
    for (; count > 0 && !pending_.empty(); --count) {
      commands_.learn({pending_.front()}, {Outcome::finished, Source::layer});
      pending_.pop_front();
    }
  }

  using Recording::wait_for;

  void finish() {
    wait_for(enqueue());
    pending_.clear();
  }

  // A command, and then the release of memory that it needs.
  void pass(std::uint64_t mebibytes) {
    CommandId user = enqueue();
    commands_.memory_released({&user, 1}, mebibytes << 20, nullptr);
  }

  // Each batch is that many passes, and then a wait.
  void run_batches(const std::vector<int>& passes, int mebibytes) {
    for (const int count : passes) {
      for (int i = 0; i < count; ++i) pass(mebibytes);
      finish();
    }
  }

  [[nodiscard]] bool is_backlog(const Options& options = {}) const {
    return std::ranges::count(backlogs_in(read(), options), false, &Overload::is_small) > 0;
  }
  [[nodiscard]] bool is_small_backlog() const {
    return std::ranges::count(backlogs_in(read(), {}), true, &Overload::is_small) > 0;
  }

 private:
  Commands& commands_ = recorder->commands;
  Index index_ = commands_.open_queue(0, true);
  std::deque<CommandId> pending_;
};

}  // namespace

TEST_CASE("drained bursts are a backlog until they show a bound") {
  const auto [peaks, backlog] = GENERATE(table<std::vector<int>, bool>({
      {{10'000}, false},
      {{10'001}, true},
      {{20'000, 20'000}, false},
      {{20'000, 15'000}, false},
      {{20'000, 14'000}, true},
      {{11'000, 9'000}, false},
      {{20'000, 20'000, 30'000}, true},
      {{20'000, 20'000, 30'000, 30'000}, false},
      {{50'000, 20'000, 20'000}, false},
      {{50'000, 8'000, 8'000}, true},
      {{20'000, 100, 100}, true},
      {{11'000, 13'000, 15'000, 17'000}, true},
      {{11'000, 13'000, 15'000, 17'000, 17'000}, false},
      {std::vector(20, 11'000), false},
  }));
  CAPTURE(peaks);
  Simulation queue;
  for (const int peak : peaks) {
    queue.enqueue(peak);
    queue.device_runs(static_cast<std::size_t>(peak));
  }
  CHECK(queue.is_backlog() == backlog);
}

TEST_CASE("an undrained burst above the bound is a backlog") {
  Simulation queue;
  for (int burst = 0; burst < 2; ++burst) {
    queue.enqueue(12'000);
    queue.finish();
  }
  queue.enqueue(11'000);
  CHECK_FALSE(queue.is_backlog());
  queue.enqueue(9'000);
  CHECK(queue.is_backlog());
}

TEST_CASE("a device that falls behind is a backlog, however slightly") {
  const std::size_t finished_per_hundred = GENERATE(10, 50, 90);
  Simulation queue;
  for (int round = 0; round < 1500; ++round) {
    queue.enqueue(100);
    queue.device_runs(finished_per_hundred);
  }
  CHECK(queue.is_backlog());
}

TEST_CASE("bursts and windows are bounded, whatever the device's pace") {
  const unsigned seed = GENERATE(range(1U, 9U));
  const bool sliding = GENERATE(false, true);
  CAPTURE(seed, sliding);
  Dice dice(seed);
  Simulation queue;
  constexpr std::size_t bound = 15'000;
  std::deque<CommandId> window;
  std::size_t pace = 0;  // it starts stalled, as while a kernel compiles
  for (std::size_t i = 1; i <= 3 * bound; ++i) {
    window.push_back(queue.enqueue());
    if (i > 11'000 && i % 1000 == 0) pace = dice.below(4);
    queue.device_runs(pace);
    if (sliding && window.size() == bound) {
      queue.wait_for(window.front());
      window.pop_front();
    }
    if (!sliding && i % bound == 0) queue.finish();
  }
  CHECK_FALSE(queue.is_backlog());
}

TEST_CASE("held bytes are a backlog until they show a bound") {
  const auto [passes, mebibytes, backlog] = GENERATE(table<std::vector<int>, int, bool>({
      {{128}, 2, false},
      {{129}, 2, true},
      {{3}, 1000, false},
      {{4}, 100, true},
      {{200, 200}, 2, false},
      {{200, 200, 400}, 2, true},
      {std::vector(50, 100), 2, false},
  }));
  CAPTURE(passes, mebibytes);
  Simulation queue;
  queue.run_batches(passes, mebibytes);
  CHECK(queue.is_backlog() == backlog);
}

TEST_CASE("from 64 MiB, held bytes are a small backlog until they show a bound") {
  const auto [passes, mebibytes, backlog] = GENERATE(table<std::vector<int>, int, bool>({
      {{31}, 2, false},
      {{32}, 2, true},
      {{128}, 2, true},
      {{129}, 2, false},  // it is an error
      {{3}, 50, false},
      {{4}, 50, true},
      {{50, 50}, 2, false},
      {{20, 20, 50}, 2, true},
      {{200, 200}, 2, false},
  }));
  CAPTURE(passes, mebibytes);
  Simulation queue;
  queue.run_batches(passes, mebibytes);
  CHECK(queue.is_small_backlog() == backlog);
}

TEST_CASE("a window of large frames is bounded, whatever the device's pace") {
  const unsigned seed = GENERATE(range(1U, 21U));
  CAPTURE(seed);
  Dice dice(seed);
  Simulation queue;
  const std::size_t bound = 5 + dice.below(40);
  std::deque<CommandId> window;
  for (std::size_t i = 1; i <= 4 * bound; ++i) {
    queue.pass(100);
    window.push_back(queue.enqueue());
    if (i > bound) queue.device_runs(dice.below(5));
    if (window.size() < bound) continue;
    queue.wait_for(window.front());
    window.pop_front();
  }
  CHECK_FALSE(queue.is_backlog());
}

TEST_CASE("a limit replaces the heuristic for its own measure") {
  Simulation queue;
  queue.enqueue(20'000);
  Options options;
  options.max_held_bytes = 1;
  CHECK(queue.is_backlog(options));
  options.max_in_flight = 20'000;
  CHECK_FALSE(queue.is_backlog(options));
  queue.finish();
  CHECK(queue.is_backlog(options));
}
