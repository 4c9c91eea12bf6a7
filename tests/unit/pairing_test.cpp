#include "tools/cli/evidence/pairing.hpp"

#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"

using namespace clleak;

TEST_CASE("balanced pairs never hide the one extra retain") {
  const unsigned seed = GENERATE(range(1U, 201U));
  CAPTURE(seed);
  test::Dice dice(seed);
  // Stacks 2n and 2n + 1 are in one function; the owner creates and releases in two others.
  ReferenceHistory history{{{1000, 1}}, {{2000, 1}}};
  const auto functions = static_cast<ledger::Index>(dice.below(8));
  for (ledger::Index function = 0; function < functions; ++function) {
    const std::uint64_t pairs = 1 + dice.below(3) * dice.below(10'000);
    history.acquired.emplace_back(2 * function, pairs);
    history.released.emplace_back(2 * function + 1, pairs);
  }
  const std::size_t index = 1 + dice.below(history.acquired.size());
  const Calls::value_type extra = {3000, 1};
  history.acquired.insert(history.acquired.begin() + static_cast<long>(index), extra);

  Calls left = unpaired(history, [](auto one, auto other) { return one / 2 == other / 2 ? 2 : 1; });
  std::erase_if(left, [](const auto& calls) { return calls.second == 0; });
  CHECK(left == Calls{extra});
}
