#include "layer/commands/in_flight.hpp"

#include <catch2/catch.hpp>
#include <set>

#include "tests/unit/recording.hpp"

namespace {

struct Command {
  std::uint64_t number;
  bool removed = false;
};

}  // namespace

TEST_CASE("the commands in flight are those of a plain set, in any order of completion") {
  test::Dice dice(GENERATE(1, 2, 3));
  clleak::layer::InFlight<Command> in_flight;
  std::set<std::uint64_t> model;
  std::uint64_t next = 1;
  for (int step = 0; step < 6000; ++step) {
    const bool filling = step / 1000 % 2 == 0;
    if (dice.below(4) < (filling ? 3U : 1U)) model.insert(in_flight.add({next++}).number);

    const std::uint64_t number = next - dice.below(std::min<std::uint64_t>(next, 200));
    Command* found = in_flight.find(number);
    REQUIRE((found != nullptr) == (model.erase(number) == 1));
    if (found != nullptr) in_flight.remove(*found);

    const std::uint64_t first = dice.below(2) * dice.below(next);
    const std::uint64_t end = first + dice.below(filling ? 4 : next);
    std::vector<std::uint64_t> visited;
    in_flight.for_each(first, end, [&](Command& command) {
      visited.push_back(command.number);
      in_flight.remove(command);
    });
    REQUIRE(visited == std::vector(model.lower_bound(first), model.lower_bound(end)));
    model.erase(model.lower_bound(first), model.lower_bound(end));
    in_flight.trim(16);
    REQUIRE(in_flight.size() == model.size());
  }
}
