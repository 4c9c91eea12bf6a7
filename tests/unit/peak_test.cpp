// The peak, the shapes of a rise, and the changes between two states, each against a plain model.
#include <CL/cl.h>

#include <map>
#include <numeric>

#include "common/ledger/failure_words.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/analysis/changes.hpp"
#include "tools/cli/evidence/rises.hpp"

using namespace clleak;
using namespace clleak::layer;
using namespace test;

TEST_CASE("at any moment, the peak and each stack's share are those of a full replay") {
  const unsigned seed = GENERATE(range(1U, 11U));
  CAPTURE(seed);
  Dice dice(seed);
  const Recording recording;
  Recorder& recorder = *recording.recorder;
  constexpr std::size_t stacks = 6;
  const ledger::Index first_stack = recorder.ledger.append<ledger::StackRecord>(stacks);
  std::vector<NewObject> live;
  std::map<ledger::Index, std::uint64_t> now;
  std::map<ledger::Index, std::uint64_t> at_peak;
  std::uint64_t total = 0;
  std::uint64_t peak = 0;
  for (std::uint64_t call = 1; call <= 2000; ++call) {
    if (live.empty() || dice.below(2) == 0) {
      const NewObject& made = live.emplace_back(
          NewObject{.handle = {fake_address(call), ObjectType::buffer},
                    .stack = first_stack + static_cast<ledger::Index>(dice.below(stacks)),
                    .call_number = call,
                    .bytes = 1 + dice.below(1000)});
      recorder.lifetimes.add(made);
      now[made.stack] += made.bytes;
      total += made.bytes;
      if (total > peak) at_peak = now;
      peak = std::max(peak, total);
    } else {
      std::swap(live[dice.below(live.size())], live.back());
      recorder.references.release(live.back().handle);
      now[live.back().stack] -= live.back().bytes;
      total -= live.back().bytes;
      live.pop_back();
    }
    if (call % 100 != 0) continue;
    const Snapshot snapshot = recording.read();
    REQUIRE(snapshot.peak.bytes == peak);
    for (ledger::Index stack = first_stack; stack < first_stack + stacks; ++stack)
      REQUIRE(snapshot.stacks[stack].counts.memory.held_at(snapshot.peak).bytes == at_peak[stack]);
  }
}

TEST_CASE("each moment of the history is one that happened, with all its stacks") {
  const std::size_t stacks = GENERATE(3, 40, 700);
  CAPTURE(stacks);
  Dice dice(static_cast<unsigned>(stacks));
  const Recording recording;
  Recorder& recorder = *recording.recorder;
  const ledger::Index first_stack = recorder.ledger.append<ledger::StackRecord>(stacks);
  // Sizes are random, so a total tells which moment it is.
  std::map<std::uint64_t, std::size_t> holders_by_total = {{0, 0}};
  std::map<std::size_t, std::uint64_t> live;
  std::uint64_t total = 0;
  for (std::uint64_t call = 1; call <= 6000; ++call) {
    const std::size_t stack = dice.below(stacks);
    if (!live.contains(stack)) {
      total += live[stack] = LiveMemory::large_bytes + dice.below(1U << 30U) * 1000;
      recorder.lifetimes.add({.handle = {fake_address(stack), ObjectType::buffer},
                              .stack = first_stack + static_cast<ledger::Index>(stack),
                              .call_number = call,
                              .bytes = live[stack]});
    } else if (dice.below(5) == 0) {
      total -= live.extract(stack).mapped();
      recorder.references.release({fake_address(stack), ObjectType::buffer});
    }
    holders_by_total[total] = live.size();
  }

  const Snapshot snapshot = recording.read();
  CHECK(recorder.ledger.size<ledger::MomentRecord>() < MemoryHistory::most_records + 50);
  CHECK(snapshot.moments.back().level.bytes == total);
  std::uint64_t highest = 0;
  for (const Moment& moment : snapshot.moments) {
    highest = std::max(highest, moment.level.bytes);
    REQUIRE(holders_by_total.contains(moment.level.bytes));
    const std::size_t holders = holders_by_total[moment.level.bytes];
    REQUIRE(moment.holdings.size() >= std::min(holders, MemoryHistory::most_holdings));
    std::uint64_t sum = 0;
    for (const ledger::Holding& holding : moment.holdings) sum += holding.bytes;
    REQUIRE((sum == moment.level.bytes) == (moment.holdings.size() == holders));
  }
  CHECK(highest == snapshot.peak.bytes);
}

TEST_CASE("memory counts again if the driver refuses its last release") {
  const Recording recording;
  Recorder& recorder = *recording.recorder;
  const Handle buffer{fake_address(1), ObjectType::buffer};
  recorder.lifetimes.add({.handle = buffer, .call_number = 1, .bytes = 100});
  const HandleIndex::Entry entry = recorder.references.count(buffer, -1, 0, {}).last_release;
  recorder.lifetimes.begin_to_leave(*entry.record);
  CHECK(recorder.live_memory.bytes() == 0);
  recorder.lifetimes.stay(*entry.record);
  ObjectRecord dropped;
  CHECK_FALSE(recorder.references.end_release(entry, false, 0, dropped));
  CHECK(recorder.live_memory.bytes() == 100);
  recorder.references.release(buffer);
  CHECK(recording.read().moments.back().level.bytes == 0);
}

TEST_CASE("a straight rise is found wherever it starts, unless it then stays level for as long") {
  Dice dice(1);
  for (int round = 0; round < 500; ++round) {
    const std::size_t before = dice.below(60);
    const std::size_t rising = 30 + dice.below(40);
    const bool stays_level = dice.below(2) == 0;
    const std::size_t after =
        stays_level ? rising + 2 + dice.below(30) : dice.below(rising * 3 / 4);
    const std::uint64_t base = dice.below(1000);
    const std::uint64_t step = 1 + dice.below(50);
    Series figure(before, base);
    for (std::size_t i = 0; i < rising + after; ++i)
      figure.push_back(base + step * std::min(i, rising));
    Series commands(figure.size());
    CAPTURE(before, rising, after, step);
    CHECK(rise_while_working(figure, commands).amount == 0);
    std::iota(commands.begin(), commands.end(), 0);
    const Rise rise = rise_while_working(figure, commands);
    CHECK(rise.amount == (stays_level ? 0 : figure.back() - base));
  }
}

TEST_CASE("a cache that warms up, or a figure that repeats, has no such rise") {
  Dice dice(2);
  for (int round = 0; round < 500; ++round) {
    const std::size_t size = 64 + dice.below(64);
    const std::size_t period = 2 + dice.below(size * 2 / 5);
    const std::size_t slowness = size / (2 + dice.below(6));
    Series cache = {0};
    Series batches = {0};
    for (std::size_t i = 1; i < size; ++i) {
      cache.push_back(cache.back() + (1'000'000 - cache.back()) / slowness);
      batches.push_back(i % period * 100);
    }
    Series commands(size);
    std::iota(commands.begin(), commands.end(), 0);
    CAPTURE(size, period, slowness);
    CHECK(rise_while_working(cache, commands).amount == 0);
    CHECK(rise_while_working(batches, commands).amount == 0);
  }
}

TEST_CASE("changes add up to the totals, and no line is blamed for being left out of a list") {
  const unsigned seed = GENERATE(range(1U, 51U));
  CAPTURE(seed);
  Dice dice(seed);
  std::array<std::map<int, std::int64_t>, 2> counts;
  std::array<Report, 2> reports;
  for (int line = 1; line <= 30; ++line) {
    counts[0][line] = static_cast<std::int64_t>(dice.below(20));
    counts[1][line] =
        dice.below(2) == 0 ? counts[0][line] : static_cast<std::int64_t>(dice.below(20));
  }
  for (std::size_t i = 0; i < 2; ++i) {
    Process& process = reports.at(i).processes.emplace_back();
    process.ended = Ending::running;
    State& state = process.state.emplace();
    state.objects = {{ObjectType::buffer, 0, 0}};
    for (const auto& [line, count] : counts.at(i)) {
      Frame frame;
      frame.file = "host.c";
      frame.line = line;
      const ObjectTotal objects{ObjectType::buffer, static_cast<std::uint64_t>(count),
                                static_cast<std::uint64_t>(count) * 8};
      if (count != 0) state.paths.push_back({objects, {frame}});
      state.objects[0].add(objects);
    }
    std::ranges::stable_sort(state.paths, std::greater(),
                             [](const ObjectsFrom& path) { return path.objects.count; });
    state.paths.resize(std::min<std::size_t>(state.paths.size(), 10 + dice.below(30)));
  }
  add_changes(reports[1], reports[0]);
  std::int64_t unexplained = 0;
  for (int line = 1; line <= 30; ++line) unexplained += counts[1][line] - counts[0][line];
  for (const Gain& gain : reports[1].processes[0].state->changes.value()) {
    unexplained -= gain.count;
    CHECK(gain.bytes == gain.count * 8);
    if (!gain.stack.empty())
      CHECK(gain.count == counts[1][gain.stack[0].line] - counts[0][gain.stack[0].line]);
  }
  CHECK(unexplained == 0);
}

TEST_CASE("error codes have the names of the headers, at each end of their ranges") {
#define CHECK_NAME(code) CHECK(error_name(code) == #code)
  CHECK_NAME(CL_DEVICE_NOT_FOUND);
  CHECK_NAME(CL_OUT_OF_HOST_MEMORY);
  CHECK_NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  CHECK_NAME(CL_INVALID_VALUE);
  CHECK_NAME(CL_INVALID_WORK_GROUP_SIZE);
  CHECK_NAME(CL_INVALID_BUFFER_SIZE);
  CHECK_NAME(CL_INVALID_SPEC_ID);
  CHECK_NAME(CL_MAX_SIZE_RESTRICTION_EXCEEDED);
  for (const int code : {-20, -29, -73, -9999, INT32_MIN, 1})
    CHECK(error_name(code) == "error " + std::to_string(code));
}
