#include "layer/commands/checkers/source_sampler.hpp"

#include <sys/mman.h>

#include <atomic>
#include <thread>

#include "tests/generator/dice.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"

using namespace clleak;
using namespace clleak::layer;

namespace {

constexpr std::size_t sampled_pages_bytes = 3 * small_page_bytes;

char* map_pages(void* at = nullptr) {
  return static_cast<char*>(::mmap(at, sampled_pages_bytes, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | (at != nullptr ? MAP_FIXED : 0),
                                   -1, 0));
}

}  // namespace

TEST_CASE("a small source has changed just if one of its own bytes has, wherever it lies",
          "[native]") {
  const test::Recording test;
  SourceSampler sampler(test.recorder->stacks.modules());
  test::Dice dice(GENERATE(1, 2));
  static std::array<char, sampled_pages_bytes> in_module{};
  std::array<char, sampled_pages_bytes> on_stack{};
  char* const mapped = map_pages();
  for (char* memory : {in_module.data(), on_stack.data(), mapped}) {
    char* const border =
        memory + (-reinterpret_cast<std::uintptr_t>(memory + 256) % small_page_bytes) + 256;
    for (int round = 0; round < 300; ++round) {
      const AddressRange source = AddressRange::at(border - dice.below(70), 1 + dice.below(64));
      char& changed = *(border - 80 + dice.below(160));
      HostSample sample{};
      REQUIRE(sampler.take(source, sample));
      ++changed;
      const bool is_own = source.contains(reinterpret_cast<std::uintptr_t>(&changed));
      REQUIRE(sampler.compare(source, sample) == (is_own ? Comparison::changed : Comparison::same));
      sampler.forget();
    }
  }
  ::munmap(mapped, sampled_pages_bytes);
}

TEST_CASE("comparing never faults, though another thread takes the source away meanwhile",
          "[native]") {
  const test::Recording test;
  SourceSampler sampler(test.recorder->stacks.modules());
  char* const memory = map_pages();
  const AddressRange source = AddressRange::at(memory, sampled_pages_bytes);
  HostSample sample{};
  REQUIRE(sampler.take(source, sample));
  std::atomic<bool> is_done = false;
  const std::jthread other([&] {
    for (int round = 0; round < 10'000; ++round) {
      ::mprotect(memory, sampled_pages_bytes, PROT_NONE);
      map_pages(memory);
    }
    is_done = true;
  });
  int changes = 0;
  for (; !is_done; sampler.forget())
    changes += sampler.compare(source, sample) == Comparison::changed ? 1 : 0;
  CHECK(changes == 0);
  ::munmap(memory, sampled_pages_bytes);
  CHECK(sampler.compare(source, sample) == Comparison::gone);
  sampler.forget();
}
