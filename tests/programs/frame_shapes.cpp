// Frames of every shape, in a random order. It is built in several ways; PADDING changes the size
// of a frame and nothing else.
#include <alloca.h>

#include <array>
#include <csignal>
#include <cstdlib>

namespace {

struct Trip {
  unsigned route;
  int steps;
  bool with_signals;
  void (*arrive)();
};

thread_local Trip handed_over;

void go_on(Trip trip);

// Keeps the compiler from dropping the memory, or making the call before it a jump.
void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

// NOLINTBEGIN(misc-no-recursion)
__attribute__((noinline)) void plain(Trip trip) {
  std::array<char, PADDING> padding;  // not cleared, so that old return addresses stay in it
  go_on(trip);
  keep(&padding);
}

__attribute__((noinline)) void of_any_size(Trip trip) {
  void* memory = alloca(16 + trip.route % 3 * 64);
  go_on(trip);
  keep(memory);
}

__attribute__((noinline)) void realigned(Trip trip) {
  alignas(256) const char aligned = 0;
  void* memory = alloca(16 + trip.route % 2 * 16);
  go_on(trip);
  keep(memory);
  keep(&aligned);
}

__attribute__((noinline)) void through_the_c_library(Trip trip) {
  std::array<char, 2> items{};
  handed_over = trip;
  std::qsort(items.data(), items.size(), 1, [](const void*, const void*) {
    // A sanitizer's qsort compares more than once.
    const Trip once = handed_over;
    if (once.arrive != nullptr) go_on(once);
    handed_over = {};
    return 0;
  });
}

__attribute__((noinline)) void in_a_signal_handler(Trip trip) {
  handed_over = trip;
  handed_over.with_signals = false;
  static_cast<void>(std::signal(SIGINT, [](int) { go_on(handed_over); }));
  static_cast<void>(std::raise(SIGINT));
}

void go_on(Trip trip) {
  constexpr std::array shapes = {plain, of_any_size, realigned, through_the_c_library,
                                 in_a_signal_handler};
  const unsigned choices = trip.with_signals ? 5 : 4;
  if (trip.steps == 0) {
    trip.arrive();
  } else {
    shapes.at(trip.route %
              choices)({trip.route / choices, trip.steps - 1, trip.with_signals, trip.arrive});
  }
  keep(&trip);
}
// NOLINTEND(misc-no-recursion)

}  // namespace

extern "C" void wander(unsigned route, int steps, bool with_signals, void (*arrive)()) {
  go_on({route, steps, with_signals, arrive});
}
