#include "layer/commands/log/run_list.hpp"

#include <map>

#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"

namespace {

struct Span {
  std::uint64_t first;
  std::uint64_t end;
};

}  // namespace

TEST_CASE("a list of runs has the numbers of a plain map, in any order of removal") {
  test::Dice dice(GENERATE(1, 2, 3));
  clleak::layer::RunList<Span> runs;
  std::map<std::uint64_t, std::uint64_t> model;  // from each number to the first of its run
  const auto set = [&](const Span& run) {
    for (std::uint64_t number = run.first; number < run.end; ++number) model[number] = run.first;
  };
  const auto remove = [&](Span& run) {
    model.erase(model.lower_bound(run.first), model.lower_bound(run.end));
    runs.remove(run);
  };
  std::uint64_t next = 1;
  for (int step = 0; step < 6000; ++step) {
    const bool filling = step / 1000 % 2 == 0;
    if (dice.below(4) < (filling ? 3U : 1U))
      set(runs.add({std::exchange(next, next + 1 + dice.below(3)), next}));

    const std::uint64_t number = next - dice.below(std::min<std::uint64_t>(next, 400));
    Span* found = runs.find(number);
    REQUIRE((found != nullptr ? found->first : 0) == (model.contains(number) ? model[number] : 0));
    if (found != nullptr && number > found->first) {
      const Span rest{number, std::exchange(found->end, number)};
      set(rest);
      REQUIRE(runs.add(rest).first == found->end);
    } else if (found != nullptr) {
      remove(*found);
    }

    const std::uint64_t first = dice.below(2) * dice.below(next);
    const std::uint64_t end = first + dice.below(filling ? 4 : next);
    runs.for_each(first, end, [&](Span& run) {
      REQUIRE((run.first < end && run.end > first && model.contains(run.first)));
      remove(run);
    });
    REQUIRE(model.lower_bound(first) == model.lower_bound(end));
    if (step % 500 == 0) runs.free_spare_nodes();
    REQUIRE(runs.size() ==
            static_cast<std::size_t>(std::ranges::count_if(
                model, [](const auto& entry) { return entry.first == entry.second; })));
  }
}
