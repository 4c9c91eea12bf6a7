#pragma once

#include <array>
#include <atomic>

namespace clleak::layer {

// What the program has done that the layer cannot follow. Some checks then prove nothing.
struct Unseen {
  // An object that the layer has not seen may have the address of a dead one.
  std::atomic<bool> objects = false;  // the program has called an unknown function that creates
  std::atomic<bool> events = false;   // or one that enqueues
  std::atomic<int> programs = 0;      // links under way, whose callbacks get the program early
  // The first such function. A forked child inherits these flags, and so owes that gap too.
  std::atomic<bool> has_function = false;
  std::array<char, 128> function{};
};
inline Unseen unseen;

}  // namespace clleak::layer
