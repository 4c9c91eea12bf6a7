#include "layer/commands/log/streak_list.hpp"

#include <map>

#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"

namespace {

struct Span {
  std::uint64_t first;
  std::uint64_t end;
};

}  // namespace

TEST_CASE("a list of streaks has the numbers of a plain map, in any order of removal") {
  test::Dice dice(GENERATE(1, 2, 3));
  clleak::layer::StreakList<Span> streaks;
  std::map<std::uint64_t, std::uint64_t> model;  // from each number to the first of its streak
  const auto set = [&](const Span& streak) {
    for (std::uint64_t number = streak.first; number < streak.end; ++number)
      model[number] = streak.first;
  };
  const auto remove = [&](Span& streak) {
    model.erase(model.lower_bound(streak.first), model.lower_bound(streak.end));
    streaks.remove(streak);
  };
  std::uint64_t next = 1;
  for (int step = 0; step < 6000; ++step) {
    const bool filling = step / 1000 % 2 == 0;
    if (dice.below(4) < (filling ? 3U : 1U))
      set(streaks.add({std::exchange(next, next + 1 + dice.below(3)), next}));

    const std::uint64_t number = next - dice.below(std::min<std::uint64_t>(next, 400));
    Span* found = streaks.find(number);
    REQUIRE((found != nullptr ? found->first : 0) == (model.contains(number) ? model[number] : 0));
    if (found != nullptr && number > found->first) {
      const Span rest{number, std::exchange(found->end, number)};
      set(rest);
      REQUIRE(streaks.add(rest).first == found->end);
    } else if (found != nullptr) {
      remove(*found);
    }

    const std::uint64_t first = dice.below(2) * dice.below(next);
    const std::uint64_t end = first + dice.below(filling ? 4 : next);
    streaks.for_each(first, end, [&](Span& streak) {
      REQUIRE((streak.first < end && streak.end > first && model.contains(streak.first)));
      remove(streak);
    });
    REQUIRE(model.lower_bound(first) == model.lower_bound(end));
    if (step % 500 == 0) streaks.free_spare_nodes();
    REQUIRE(streaks.size() ==
            static_cast<std::size_t>(std::ranges::count_if(
                model, [](const auto& entry) { return entry.first == entry.second; })));
  }
}
