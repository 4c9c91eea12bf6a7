#include <catch2/catch.hpp>
#include <map>
#include <set>
#include <thread>

#include "tests/unit/recording.hpp"

using namespace clleak;
using namespace clleak::layer;
using namespace test;

namespace {

// Spells out every command that each one has to wait for, as the specification has it.
class Model {
 public:
  struct Command {
    std::size_t queue;
    bool is_barrier;
    std::set<std::size_t> after;
    bool finished = false;
    bool covered = false;
  };

  void add(std::size_t queue, bool in_order, CommandRole role, const std::set<std::size_t>& waits) {
    Command command{queue, role == CommandRole::barrier, waits};
    for (std::size_t i = 0; i < commands.size(); ++i) {
      const bool follows_all = in_order || (role != CommandRole::work && waits.empty());
      if (commands[i].queue == queue && (follows_all || commands[i].is_barrier))
        command.after.insert(i);
    }
    commands.push_back(command);
  }

  void retire(std::size_t first, Outcome outcome) {
    const auto mark = outcome == Outcome::finished ? &Command::finished : &Command::covered;
    for (std::vector pending = {first}; !pending.empty();) {
      Command& command = commands[pending.back()];
      pending.pop_back();
      if (!std::exchange(command.*mark, true))
        pending.insert(pending.end(), command.after.begin(), command.after.end());
    }
  }

  // Unfinished, and neither finished nor covered.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> counts(std::size_t queue) const {
    std::pair<std::uint64_t, std::uint64_t> result;
    for (const Command& command : commands) {
      if (command.queue != queue || command.finished) continue;
      ++result.first;
      if (!command.covered) ++result.second;
    }
    return result;
  }

  std::vector<Command> commands;
};

struct Queues : Recording {
  Commands& commands = recorder->commands;

  [[nodiscard]] CommandId enqueue(Index index, std::vector<CommandId> waits = {},
                                  CommandRole role = CommandRole::work) const {
    Queue& queue = *commands.queue(index);
    const bool has_list = !waits.empty();
    return queue.add({.role = role,
                      .has_wait_list = has_list,
                      .waits = std::move(waits),
                      .position = queue.position()});
  }

  [[nodiscard]] const ledger::QueueRecord& record(Index index) const {
    return recorder->ledger.at<ledger::QueueRecord>(index);
  }

  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> counts(Index index) const {
    std::uint64_t uncovered = 0;
    for (Index site = 1; site < recorder->ledger.size<ledger::EnqueueSiteRecord>(); ++site) {
      const auto& site_record = recorder->ledger.at<ledger::EnqueueSiteRecord>(site);
      if (site_record.queue == index) uncovered += site_record.uncovered;
    }
    return {record(index).load.depth.now, uncovered};
  }
};

std::set<std::size_t> a_few_below(std::size_t limit, Dice& dice) {
  std::set<std::size_t> few;
  for (std::size_t n = limit == 0 ? 0 : dice.below(3); n > 0; --n) few.insert(dice.below(limit));
  return few;
}

}  // namespace

TEST_CASE("random commands on three queues retire as the specification says") {
  const unsigned seed = GENERATE(range(1U, 31U));
  CAPTURE(seed);
  Dice dice(seed);
  const Queues test;
  const std::vector<Index> queues = {test.commands.open_queue(0, true),
                                     test.commands.open_queue(0, false),
                                     test.commands.open_queue(0, false)};
  Model model;
  std::vector<CommandId> ids;
  for (int step = 0; step < 300; ++step) {
    const std::size_t queue = dice.below(queues.size());
    const std::size_t roll = dice.below(40);
    const Outcome outcome = dice.below(2) == 0 ? Outcome::finished : Outcome::covered;
    if (roll < 30 || ids.empty()) {
      const CommandRole role =
          roll < 24 ? CommandRole::work
                    : std::array{CommandRole::marker, CommandRole::barrier}[roll % 2];
      const std::set<std::size_t> waits = a_few_below(ids.size(), dice);
      std::vector<CommandId> wait_list(waits.size());
      std::ranges::transform(waits, wait_list.begin(), [&](std::size_t wait) { return ids[wait]; });
      ids.push_back(test.enqueue(queues[queue], wait_list, role));
      model.add(queue, queue == 0, role, waits);
    } else if (roll < 39) {
      const std::size_t command = dice.below(ids.size());
      test.commands.retire(ids[command], outcome);
      model.retire(command, outcome);
    } else {
      test.commands.program_waited_for_queue(
          queues[queue], test.commands.queue(queues[queue])->position(), outcome);
      for (std::size_t command = 0; command < ids.size(); ++command) {
        if (model.commands[command].queue == queue) model.retire(command, outcome);
      }
    }
    for (std::size_t i = 0; i < queues.size(); ++i)
      REQUIRE(test.counts(queues[i]) == model.counts(i));
  }
}

TEST_CASE("a command proves nothing about one that raced it into the queue") {
  const Queues test;
  const Index index = test.commands.open_queue(0, true);
  const std::uint64_t before_both = test.commands.queue(index)->position();
  REQUIRE(test.enqueue(index));
  test.commands.retire(test.commands.queue(index)->add({.position = before_both}),
                       Outcome::finished);
  CHECK(test.record(index).load.depth.now == 1);
}

TEST_CASE("a failed user event drops what waits on it, across queues, and nothing else") {
  const Queues test;
  const Index first = test.commands.open_queue(0, false);
  const Index second = test.commands.open_queue(0, true);
  const CommandId user_event = CommandId::for_user_event(7);
  REQUIRE(test.enqueue(second));
  REQUIRE(test.enqueue(second, {user_event}));
  REQUIRE(test.enqueue(first, {test.enqueue(second)}));
  REQUIRE(test.enqueue(first, {CommandId::for_user_event(8)}));
  test.commands.user_event_failed(user_event);
  CHECK(test.record(first).load.depth.now == 1);
  CHECK(test.record(second).load.depth.now == 1);
}

TEST_CASE("cleanup matters at exit only behind a pending user event") {
  const Queues test;
  const Index index = test.commands.open_queue(0, true);
  REQUIRE(test.enqueue(index, {}, CommandRole::cleanup));
  REQUIRE(test.enqueue(index, {}, CommandRole::marker));
  CHECK(test.record(index).uncovered_work == 0);
  REQUIRE(test.enqueue(index, {CommandId::for_user_event(1)}, CommandRole::marker));
  CHECK(test.record(index).uncovered_work == 1);
}

TEST_CASE("a released queue is followed until it drains, and a late callback then does no harm") {
  const Queues test;
  const Index index = test.commands.open_queue(0, true);
  const CommandId old = test.enqueue(index);
  test.commands.close_queue(index);
  CHECK(test.read().queues.size() == 1);
  test.commands.retire(old, Outcome::finished);
  CHECK(test.read().queues.empty());

  REQUIRE(test.commands.open_queue(0, true) == index);
  REQUIRE(test.enqueue(index));
  test.commands.program_waited_for(old, Outcome::finished);
  CHECK(test.record(index).load.depth.now == 1);
  CHECK(test.record(index).load.waits == 0);
}

TEST_CASE("threads that enqueue and retire across two queues leave nothing behind", "[threads]") {
  const Queues test;
  const std::array queues = {test.commands.open_queue(0, true), test.commands.open_queue(0, false)};
  {
    std::vector<std::jthread> threads;
    for (std::size_t thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&, thread] {
        for (int i = 0; i < 5000; ++i) {
          const CommandId first = test.enqueue(queues[thread % 2]);
          test.commands.program_waited_for(test.enqueue(queues[1 - thread % 2], {first}),
                                           Outcome::finished);
        }
      });
    }
  }
  for (const Index queue : queues) {
    CHECK(test.record(queue).load.enqueued == 40'000);
    CHECK(test.record(queue).load.depth.now == 0);
  }
}

TEST_CASE("released memory is held until the last command that names it ends, in any order") {
  const unsigned seed = GENERATE(range(1U, 21U));
  CAPTURE(seed);
  Dice dice(seed);
  const Queues test;
  const std::array queues = {test.commands.open_queue(0, false),
                             test.commands.open_queue(0, false)};
  std::vector<CommandId> pending;
  std::map<std::uint64_t, std::set<std::uint64_t>> users_by_size;  // every size differs
  for (std::uint64_t size = 1; size <= 200; ++size) {
    const Handle buffer{fake_address(1), ObjectType::buffer};
    test.recorder->lifetimes.add({.handle = buffer, .call_number = size, .bytes = size});
    for (std::size_t uses = dice.below(5); uses > 0; --uses) {
      pending.push_back(test.enqueue(queues.at(dice.below(2))));
      test.recorder->memory_users.add({buffer, size}, pending.back());
      users_by_size[size].insert(pending.back().bits());
    }
    for (std::size_t ends = dice.below(4); ends > 0 && !pending.empty(); --ends) {
      std::swap(pending[dice.below(pending.size())], pending.back());
      test.commands.retire(pending.back(), Outcome::finished);
      for (auto& [its_size, users] : users_by_size) users.erase(pending.back().bits());
      pending.pop_back();
    }
    test.recorder->references.end_release(test.recorder->references.begin_release(buffer), true);

    std::uint64_t held = 0;
    for (const auto& [its_size, users] : users_by_size) held += users.empty() ? 0 : its_size;
    REQUIRE(test.commands.all().held_bytes == held);
  }
}
