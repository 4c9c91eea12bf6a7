#include <map>
#include <thread>

#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"

using namespace clleak;
using namespace clleak::layer;
using namespace test;

namespace {

struct HostMemory : Recording {
  [[nodiscard]] CommandId enqueue(Index index, CommandId after = {}) const {
    Queue& queue = *recorder->commands.queue(index);
    NewCommand command{.has_own_news = true, .position = queue.position()};
    if (after) command.waits.push_back({after});
    return recorder->commands.add(queue, command);
  }

  [[nodiscard]] CommandId write(Index queue, const std::uint64_t& source) const {
    const CommandId id = enqueue(queue);
    recorder->host_transfers.add_write({id, AddressRange::at(&source, sizeof source)});
    return id;
  }

  [[nodiscard]] std::uint64_t faults() const {
    std::uint64_t sum = 0;
    for (const ledger::HostMemoryRecord& fault : read().host_memory_faults)
      sum += fault.cases.count;
    return sum;
  }
};

}  // namespace

TEST_CASE("a random program is blamed for just the sources that it changes before a proof",
          "[native]") {
  const unsigned seed = GENERATE(range(1U, 21U));
  CAPTURE(seed);
  Dice dice(seed);
  const HostMemory test;
  const std::array queues = {test.recorder->commands.open_queue(0, true),
                             test.recorder->commands.open_queue(0, false)};
  struct Write {
    CommandId id;
    std::size_t slot;
    std::uint64_t value;
  };
  std::vector<Write> unproven;
  std::array<std::uint64_t, 6> slots{};
  std::uint64_t expected = 0;
  for (std::uint64_t step = 1; step < 400; ++step) {
    const std::size_t slot = dice.below(slots.size());
    if (const std::size_t roll = dice.below(10); roll < 4 || unproven.empty()) {
      unproven.push_back(
          {test.write(queues.at(dice.below(2)), slots.at(slot)), slot, slots.at(slot)});
    } else if (roll < 6) {
      slots.at(slot) = step << dice.below(50);
    } else {
      const CommandId waited = unproven[dice.below(unproven.size())].id;
      test.wait_for(waited);
      std::erase_if(unproven, [&](const Write& write) {
        const bool is_earlier = write.id.queue() == queues[0] && waited.queue() == queues[0] &&
                                write.id.number() < waited.number();
        if (write.id != waited && !is_earlier) return false;
        expected += write.value != slots.at(write.slot) ? 1 : 0;
        return true;
      });
    }
  }
  CHECK(expected > 0);
  CHECK(test.faults() == expected);
}

TEST_CASE("two threads may learn through another queue that a write has finished",
          "[threads][native]") {
  const HostMemory test;
  const Index uploads = test.recorder->commands.open_queue(0, true);
  const Index kernels = test.recorder->commands.open_queue(0, true);
  std::uint64_t source = 0;
  for (int round = 0; round < 2000; ++round) {
    const CommandId kernel = test.enqueue(kernels, test.write(uploads, source));
    const auto wait = [&] { test.wait_for(kernel); };
    const std::jthread callback(wait);
    wait();
    ++source;
  }
  CHECK(test.faults() == 0);
}

TEST_CASE("random buffers over host memory overlap just when a search of them all says so") {
  const unsigned seed = GENERATE(range(1U, 11U));
  CAPTURE(seed);
  Dice dice(seed);
  const HostMemory test;
  Recorder& recorder = *test.recorder;
  std::map<std::uint64_t, AddressRange> used;
  std::uint64_t expected = 0;
  for (std::uint64_t number = 1; number < 300; ++number) {
    const Handle object{fake_address(number), ObjectType::buffer};
    const std::uintptr_t start = 1 + dice.below(20'000);
    const AddressRange range{start, start + 1 + dice.below(std::size_t{1} << dice.below(13))};
    recorder.lifetimes.add({.handle = object, .call_number = number});
    recorder.host_buffers.add({object, number}, 0, {range}, Access::may_write);
    const bool overlaps = std::ranges::any_of(used, [&](const auto& other) {
      return std::max(other.second.start, range.start) < std::min(other.second.end, range.end);
    });
    REQUIRE(recorder.host_buffers.is_used(range) == overlaps);
    if (dice.below(4) == 0) continue;
    const HostBuffers::Use use{number, Access::writes};
    recorder.host_buffers.note_uses({&use, 1});
    expected += overlaps ? 1 : 0;
    used[number] = range;
    if (const auto old = used.lower_bound(dice.below(number)); dice.below(3) != 0)
      recorder.host_buffers.remove(used.extract(old).key());
  }
  CHECK(expected > 0);
  CHECK(test.faults() == expected);
}
