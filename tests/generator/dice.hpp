#pragma once

#include <cstddef>
#include <iterator>
#include <random>

namespace generator {

// The standard's distributions differ between libraries, so a seed would not always mean the same.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  // For another thread.
  Dice split() { return Dice(engine_()); }

  // One of the items that fit, or null.
  template <class Items, class Fits>
  auto* pick(Items& items, Fits fits) {
    decltype(std::addressof(*items.begin())) chosen = nullptr;
    std::size_t seen = 0;
    for (auto& item : items) {
      if (fits(item) && one_in(++seen)) chosen = &item;
    }
    return chosen;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace generator
