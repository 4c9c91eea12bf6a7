#pragma once

#include <atomic>

namespace clleak::layer {

// What the program has done that the layer cannot follow. Some of the layer's checks then prove
// nothing.
struct Unseen {
  // An object that the layer has not seen may have the address of a dead one.
  std::atomic<bool> objects = false;  // the program has called an unknown function that creates
  std::atomic<bool> events = false;   // or one that enqueues
  std::atomic<int> programs = 0;      // links under way, whose callbacks get the program early
  // A kernel has been given a pointer to ordinary memory, so it may write to any.
  std::atomic<bool> host_pointers = false;
};
inline Unseen unseen;

}  // namespace clleak::layer
