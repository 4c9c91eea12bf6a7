// A remembered walk must give just what a full unwind does.
#include <dlfcn.h>

#include <thread>

#include "layer/stacks/unwinder.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"

using namespace clleak;
using namespace clleak::layer;
using namespace test;

namespace {

class WalkCheck {
 public:
  WalkCheck() { current = this; }
  WalkCheck(const WalkCheck&) = delete;
  WalkCheck& operator=(const WalkCheck&) = delete;
  ~WalkCheck() { current = nullptr; }

  // Few enough routes that most come again, with others between.
  static void wander_in(const std::string& build, unsigned seed, bool with_signals,
                        unsigned most_steps = 7) {
    void* library = ::dlopen(
        (BUILD_DIR "/tests/programs/libframes_" + build + library_suffix).c_str(), RTLD_NOW);
    const auto wander =
        reinterpret_cast<void (*)(unsigned, int, bool, void (*)())>(::dlsym(library, "wander"));
    Dice dice(seed);
    for (int trip = 0; trip < trips; ++trip) {
      wander(dice.below(64) * 2654435761U, static_cast<int>(dice.below(most_steps + 1)),
             with_signals, arrive);
    }
    if (library != nullptr) ::dlclose(library);
  }

  static constexpr int trips = 1500;
  std::atomic<int> equal = 0;
  std::atomic<int> left_to_libunwind = 0;  // whose stacks start with the layer's own frames

 private:
  __attribute__((noinline)) static void arrive() {
    Recorder& recorder = *current->recording_.recorder;
    const Index captured = recorder.stacks.capture("captured");
    std::vector<void*> whole(256);
    whole.resize(unwind_uncached(whole));
    whole.erase(whole.begin(), std::ranges::find(whole, __builtin_return_address(0)));

    const auto expected = frames_of(recorder, recorder.stacks.intern("unwound", whole));
    const auto found = frames_of(recorder, captured);
    if (!expected.empty() && found.size() >= expected.size() &&
        std::equal(expected.rbegin(), expected.rend(), found.rbegin()))
      ++current->equal;
    if (found.size() != expected.size()) ++current->left_to_libunwind;
  }

  static std::vector<std::pair<Index, std::uint64_t>> frames_of(const Recorder& recorder,
                                                                Index stack) {
    const auto& record = recorder.ledger.at<ledger::StackRecord>(stack);
    std::vector<std::pair<Index, std::uint64_t>> frames;
    for (Index i = 0; i < record.frame_count; ++i) {
      const auto& frame = recorder.ledger.at<ledger::FrameRecord>(record.first_frame + i);
      frames.emplace_back(frame.module, frame.offset);
    }
    return frames;
  }

  static inline WalkCheck* current = nullptr;
  Recording recording_;
};

}  // namespace

TEST_CASE("remembered walks are exact with recursion, alloca and realigned frames") {
  const std::string build = GENERATE("O0", "O2", "pointers");
  CAPTURE(build);
  WalkCheck walks;
  WalkCheck::wander_in(build, 1, false);
  CHECK(walks.equal == WalkCheck::trips);
#ifdef __x86_64__
  CHECK(walks.left_to_libunwind == 0);
#endif
}

// The second library takes the first one's addresses under a new recorder, as it can after a fork.
TEST_CASE("a stack in a signal handler is exact", "[linux]") {
  WalkCheck walks;
  WalkCheck::wander_in(GENERATE("O0", "O2"), 2, true);
  CHECK(walks.equal == WalkCheck::trips);
  CHECK(walks.left_to_libunwind > 0);
}

// Only the first 64 variants of a recursion are kept whole, and which come first would depend on
// the threads' timing. Three steps give at most 40 variants.
TEST_CASE("remembered walks are exact in threads that take each other's stacks", "[threads]") {
  WalkCheck walks;
  for (unsigned round = 0; round < 3; ++round) {
    std::vector<std::jthread> threads;
    for (unsigned thread = 0; thread < 4; ++thread)
      threads.emplace_back(WalkCheck::wander_in, "O2", round + thread, false, 3);
  }
  CHECK(walks.equal == 12 * WalkCheck::trips);
}

TEST_CASE("remembered walks are exact when one library takes another's addresses") {
  WalkCheck walks;
  for (const char* build : {"O2", "O2_larger", "O2", "O0", "O2_larger", "O2_larger"})
    WalkCheck::wander_in(build, 3, false);
  CHECK(walks.equal == 6 * WalkCheck::trips);
}
