#include <map>
#include <set>
#include <thread>

#include "tests/support/catch.hpp"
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
    bool closed = false;
    bool waited = false;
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

  void learn(std::size_t first, Source source) {
    mark_all(first, &Command::closed);
    if (source == Source::program) mark_all(first, &Command::waited);
  }

  void finish(std::size_t queue) {
    for (std::size_t command = 0; command < commands.size(); ++command) {
      if (commands[command].queue == queue) learn(command, Source::program);
    }
  }

  void mark_all(std::size_t first, bool Command::*mark) {
    for (std::vector pending = {first}; !pending.empty();) {
      Command& command = commands[pending.back()];
      pending.pop_back();
      if (!std::exchange(command.*mark, true))
        pending.insert(pending.end(), command.after.begin(), command.after.end());
    }
  }

  // Whether it cannot finish without one of those, and that one has not been waited for.
  [[nodiscard]] bool needs_any(std::size_t first, const std::set<std::size_t>& those) const {
    std::set<std::size_t> seen;
    for (std::vector pending = {first}; !pending.empty();) {
      const std::size_t next = pending.back();
      pending.pop_back();
      if (commands[next].waited || !seen.insert(next).second) continue;
      if (those.contains(next)) return true;
      pending.insert(pending.end(), commands[next].after.begin(), commands[next].after.end());
    }
    return false;
  }

  // Open, and unwaited.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> counts(std::size_t queue) const {
    std::pair<std::uint64_t, std::uint64_t> result;
    for (const Command& command : commands) {
      if (command.queue != queue) continue;
      if (!command.closed) ++result.first;
      if (!command.waited) ++result.second;
    }
    return result;
  }

  std::vector<Command> commands;
};

struct Queues : Recording {
  Commands& commands = recorder->commands;

  [[nodiscard]] CommandId enqueue(Index index, const std::vector<CommandId>& waits = {},
                                  CommandRole role = CommandRole::work, bool has_event = true,
                                  Index stack = 0) const {
    Queue& queue = *commands.queue(index);
    const bool has_list = !waits.empty();
    NewCommand command{.stack = stack,
                       .role = role,
                       .has_own_news = has_event,
                       .has_wait_list = has_list,
                       .position = queue.position()};
    for (const CommandId wait : waits) command.waits.push_back({wait, stack});
    return commands.add(queue, command);
  }

  // The layer learns it, and the program does not.
  void device_finishes(CommandId id) const {
    commands.learn({id}, {Outcome::finished, Source::layer});
  }

  void finish(Index index, Outcome outcome = Outcome::finished) const {
    const Awaited all{{index, commands.queue(index)->position()}, Awaited::Scope::whole_queue};
    commands.learn(all, {outcome, Source::program});
  }

  void release(std::uint64_t bytes, CommandId user, ledger::Amount* idle = nullptr) const {
    commands.memory_released({&user, 1}, bytes, idle);
  }

  [[nodiscard]] const ledger::QueueRecord& record(Index index) const {
    return recorder->ledger.at<ledger::QueueRecord>(index);
  }

  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> counts(Index index) const {
    std::pair<std::uint64_t, std::uint64_t> by_sites;
    for (Index site = 1; site < recorder->ledger.size<ledger::EnqueueSiteRecord>(); ++site) {
      const auto& site_record = recorder->ledger.at<ledger::EnqueueSiteRecord>(site);
      if (site_record.queue != index) continue;
      by_sites.first += site_record.depth;
      by_sites.second += site_record.unwaited;
    }
    REQUIRE(by_sites == std::pair(record(index).load.depth.now, record(index).load.unwaited.now));
    return by_sites;
  }
};

std::set<std::size_t> a_few_of(const std::vector<std::size_t>& all, Dice& dice) {
  std::set<std::size_t> few;
  for (std::size_t n = all.empty() || dice.below(2) == 0 ? 0 : dice.below(3); n > 0; --n)
    few.insert(all[dice.below(all.size())]);
  return few;
}

}  // namespace

TEST_CASE("random commands on three queues end as the specification says") {
  const unsigned seed = GENERATE(range(1U, 31U));
  CAPTURE(seed);
  Dice dice(seed);
  const Queues test;
  const std::vector<Index> queues = {test.commands.open_queue(0, true),
                                     test.commands.open_queue(0, false),
                                     test.commands.open_queue(0, false)};
  Model model;
  std::vector<CommandId> ids;
  std::vector<std::size_t> with_events;
  std::size_t queue = 0;
  for (int step = 0; step < 300; ++step) {
    if (dice.below(3) == 0) queue = dice.below(queues.size());
    const std::size_t roll = dice.below(40);
    const Outcome outcome = dice.below(2) == 0 ? Outcome::finished : Outcome::covered;
    if (roll < 30 || with_events.empty()) {
      const CommandRole role =
          roll < 24 ? CommandRole::work
                    : std::array{CommandRole::marker, CommandRole::barrier}[roll % 2];
      const std::set<std::size_t> waits = a_few_of(with_events, dice);
      std::vector<CommandId> wait_list(waits.size());
      std::ranges::transform(waits, wait_list.begin(), [&](std::size_t wait) { return ids[wait]; });
      const bool has_event = dice.below(2) == 0;
      if (has_event) with_events.push_back(ids.size());
      // A stack has only one call, and so one role.
      ids.push_back(
          test.enqueue(queues[queue], wait_list, role, has_event, static_cast<Index>(role)));
      model.add(queue, queue == 0, role, waits);
    } else if (roll < 39) {
      const std::size_t command = with_events[dice.below(with_events.size())];
      const Source source = dice.below(2) == 0 ? Source::program : Source::layer;
      test.commands.learn({ids[command]}, {outcome, source});
      model.learn(command, source);
    } else {
      test.finish(queues[queue], outcome);
      model.finish(queue);
    }
    for (std::size_t i = 0; i < queues.size(); ++i)
      REQUIRE(test.counts(queues[i]) == model.counts(i));
  }
}

TEST_CASE("a random command is held up by a user event just when the specification says") {
  const unsigned seed = GENERATE(range(1U, 31U));
  CAPTURE(seed);
  Dice dice(seed);
  const Queues test;
  const std::array queues = {test.commands.open_queue(0, true), test.commands.open_queue(0, true),
                             test.commands.open_queue(0, false),
                             test.commands.open_queue(0, false)};
  const CommandId gate = CommandId::for_user_event(1);
  test.commands.all().user_events.expect(gate, fake_address(1), 0);
  Model model;
  std::vector<CommandId> ids;
  std::vector<std::size_t> all;
  std::set<std::size_t> gated;
  for (std::size_t command = 0; command < 60; all.push_back(command++)) {
    const std::size_t queue = dice.below(queues.size());
    std::set<std::size_t> waits = a_few_of(all, dice);
    std::vector<CommandId> wait_list;
    wait_list.reserve(waits.size() + 1);
    for (const std::size_t wait : waits) wait_list.push_back(ids[wait]);
    auto role = dice.below(2) == 0 ? CommandRole::marker : CommandRole::barrier;
    if (dice.below(3) != 0) role = CommandRole::work;
    if (dice.below(25) == 0) {
      role = CommandRole::work;
      wait_list.push_back(gate);
      gated.insert(command);
    }
    ids.push_back(test.enqueue(queues.at(queue), wait_list, role, true, static_cast<Index>(role)));
    model.add(queue, queue < 2, role, waits);
    const std::size_t other = dice.below(ids.size());
    const bool is_held_up = model.needs_any(other, gated);
    REQUIRE(test.commands.waits_for_user_event(ids[other]) == is_held_up);
    if (is_held_up || dice.below(4) != 0) continue;
    test.wait_for(ids[other]);
    model.learn(other, Source::program);
  }
}

TEST_CASE("a command proves nothing about one that raced it into the queue") {
  const Queues test;
  const Index index = test.commands.open_queue(0, true);
  const std::uint64_t before_both = test.commands.queue(index)->position();
  REQUIRE(test.enqueue(index));
  NewCommand racing{.position = before_both};
  test.device_finishes(test.commands.queue(index)->add(racing));
  CHECK(test.record(index).load.depth.now == 1);
}

TEST_CASE("a failed user event drops what waits on it, across queues, and nothing else") {
  const Queues test;
  const Index first = test.commands.open_queue(0, false);
  const Index second = test.commands.open_queue(0, true);
  const CommandId user_event = CommandId::for_user_event(7);
  test.commands.all().user_events.expect(user_event, fake_address(1), 0);
  REQUIRE(test.enqueue(second));
  REQUIRE(test.enqueue(second, {user_event}));
  REQUIRE(test.enqueue(first, {test.enqueue(second)}));
  REQUIRE(test.enqueue(first, {CommandId::for_user_event(8)}));
  test.commands.user_event_changed({user_event, {}}, true);
  CHECK(test.record(first).load.depth.now == 1);
  CHECK(test.record(second).load.depth.now == 1);
}

TEST_CASE("cleanup matters at exit only behind a pending user event") {
  const Queues test;
  const Index index = test.commands.open_queue(0, true);
  REQUIRE(test.enqueue(index, {}, CommandRole::cleanup));
  REQUIRE(test.enqueue(index, {}, CommandRole::marker));
  CHECK(test.record(index).unwaited_work == 0);
  REQUIRE(test.enqueue(index, {CommandId::for_user_event(1)}, CommandRole::marker));
  CHECK(test.record(index).unwaited_work == 1);
}

TEST_CASE(
    "a released queue is followed until it is waited for, and a late callback then does no harm") {
  const Queues test;
  const Index index = test.commands.open_queue(0, true);
  const CommandId old = test.enqueue(index);
  test.commands.close_queue(index);
  CHECK(test.read().queues.size() == 1);
  test.device_finishes(old);
  CHECK(test.read().queues.size() == 1);
  test.wait_for(old);
  CHECK(test.read().queues.empty());

  REQUIRE(test.commands.open_queue(0, true) == index);
  REQUIRE(test.enqueue(index));
  test.wait_for(old);
  CHECK(test.record(index).load.depth.now == 1);
  CHECK(test.record(index).load.waits == 0);
}

TEST_CASE("threads that enqueue and wait across two queues leave nothing behind", "[threads]") {
  const Queues test;
  const std::array queues = {test.commands.open_queue(0, true), test.commands.open_queue(0, false)};
  {
    std::vector<std::jthread> threads;
    for (std::size_t thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&, thread] {
        for (int i = 0; i < 5000; ++i) {
          const CommandId first = test.enqueue(queues[thread % 2]);
          test.wait_for(test.enqueue(queues[1 - thread % 2], {first}));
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
      ObjectTable& objects = test.recorder->objects;
      test.recorder->memory_users.add(objects.storage_of(*objects.record_of(buffer)),
                                      {pending.back()}, false);
      users_by_size[size].insert(pending.back().bits());
    }
    for (std::size_t ends = dice.below(4); ends > 0 && !pending.empty(); --ends) {
      std::swap(pending[dice.below(pending.size())], pending.back());
      test.device_finishes(pending.back());
      for (auto& [its_size, users] : users_by_size) users.erase(pending.back().bits());
      pending.pop_back();
    }
    test.recorder->references.release(buffer);

    std::uint64_t held = 0;
    for (const auto& [its_size, users] : users_by_size) held += users.empty() ? 0 : its_size;
    REQUIRE(test.commands.all().held_bytes == held);
  }
}

TEST_CASE("a long backlog keeps exact totals in little memory, wherever the waits fall") {
  const unsigned seed = GENERATE(range(1U, 5U));
  CAPTURE(seed);
  Dice dice(seed);
  const Queues test;
  const Index index = test.commands.open_queue(0, true);
  constexpr std::uint64_t count = 100'000;
  constexpr std::uint64_t bytes = 1000;
  std::uint64_t closed = 0;
  std::uint64_t waited = 0;
  for (std::uint64_t number = 1; number <= count; ++number) {
    const auto stack = static_cast<Index>(dice.below(10) == 0 ? 1 : 2);
    test.release(bytes, test.enqueue(index, {}, CommandRole::work, false, stack));
    if (dice.below(4) == 0) test.device_finishes({index, ++closed});
    if (dice.below(5000) != 0) continue;
    waited += 1 + dice.below(std::min<std::uint64_t>(number - waited, 1000));
    closed = std::max(closed, waited);
    test.wait_for({index, waited});
    REQUIRE(test.counts(index) == std::pair(number - closed, number - waited));
    REQUIRE(test.commands.all().held_bytes == (number - closed) * bytes);
  }
  const auto& first_site = test.recorder->ledger.at<ledger::EnqueueSiteRecord>(1);
  const double share = static_cast<double>(first_site.depth) / static_cast<double>(count - closed);
  CHECK(share == Approx(first_site.stack == 1 ? 0.1 : 0.9).margin(0.01));
  CHECK(test.commands.queue(index)->log()->own_bytes() < 2 << 20);

  test.finish(index);
  CHECK(test.counts(index) == std::pair<std::uint64_t, std::uint64_t>());
  CHECK(test.commands.all().held_bytes == 0);
  CHECK(test.record(index).load.unwaited_bytes.now == 0);
}

TEST_CASE("memory goes with the command that last named it, even in the middle of a run") {
  const Queues test;
  const Index index = test.commands.open_queue(0, true);
  const CommandId user = test.enqueue(index);
  const CommandId later = test.enqueue(index);
  test.release(1, later);
  test.release(100, user);
  test.wait_for(user);
  CHECK(test.record(index).load.held_bytes.now == 1);
  CHECK(test.record(index).load.unwaited_bytes.now == 1);
}

TEST_CASE("memory behind a blocking write is not held, and is not idle either") {
  const Outcome outcome = GENERATE(Outcome::covered, Outcome::finished);
  const Queues test;
  const Index index = test.commands.open_queue(0, true);
  const CommandId user = test.enqueue(index);
  ledger::Amount idle{};
  test.release(1, user, &idle);
  test.wait_for(test.enqueue(index), outcome);
  test.release(1, user, &idle);
  CHECK(test.commands.all().held_bytes == 0);
  CHECK(idle.count == (outcome == Outcome::finished ? 2 : 0));
}

TEST_CASE("released queues that are never waited for take few records") {
  const Queues test;
  for (int i = 0; i < 5000; ++i) {
    const Index index = test.commands.open_queue(0, true);
    REQUIRE(test.enqueue(index));
    test.commands.close_queue(index);
  }
  CHECK(test.commands.queue_count() < 300);
  CHECK(test.read().process.commands == 5000);
}

TEST_CASE("a buffer is held by the last launches that it was bound to, however they repeat") {
  const unsigned seed = GENERATE(range(1U, 21U));
  CAPTURE(seed);
  Dice dice(seed);
  const Queues test;
  Recorder& recorder = *test.recorder;
  const std::array queues = {test.commands.open_queue(0, true), test.commands.open_queue(0, true),
                             test.commands.open_queue(0, false)};
  const std::array sets = {recorder.kernel_arguments.take(), recorder.kernel_arguments.take()};
  const Handle buffer{fake_address(1), ObjectType::buffer};
  for (std::uint64_t round = 1; round <= 50; ++round) {
    recorder.lifetimes.add({.handle = buffer, .call_number = round, .bytes = 1});
    const Storage storage = recorder.objects.storage_of(*recorder.objects.record_of(buffer));
    std::vector<CommandId> users;
    std::array<bool, 2> is_bound{};
    Index queue = queues[0];
    for (std::size_t steps = dice.below(20); steps > 0; --steps) {
      if (dice.below(5) == 0) queue = queues.at(dice.below(queues.size()));
      const std::size_t kernel = dice.below(sets.size());
      ArgumentSet& arguments = recorder.kernel_arguments.at(sets.at(kernel));
      const std::size_t roll = dice.below(10);
      if (roll < 3) {
        is_bound.at(kernel) = roll != 0;
        recorder.memory_users.catch_up(arguments);
        arguments.set({.object = {roll != 0 ? buffer : Handle{}, round}, .storage = storage});
        continue;
      }
      const CommandId command = test.enqueue(queue);
      if (roll == 3) recorder.memory_users.add(storage, {command}, queue != queues[2]);
      if (roll > 3) recorder.memory_users.add_launch(arguments, {command}, queue != queues[2]);
      if (roll == 3 || is_bound.at(kernel)) users.push_back(command);
    }
    recorder.memory_users.catch_up();
    recorder.references.release(buffer);
    for (const CommandId user : users) {
      REQUIRE(test.commands.all().held_bytes == 1);
      test.wait_for(user);
    }
    REQUIRE(test.commands.all().held_bytes == 0);
  }
}
