// The sampler's map of mappings, and the rule for a growing heap.
#include <array>
#include <map>
#include <memory>

#include "layer/heap/live_samples.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/recording.hpp"
#include "tools/cli/evidence/heap_rises.hpp"

using namespace clleak;
using namespace test;

namespace {

// A run of 48 readings, in which each site has as many KiB as its function says.
class SampledRun {
 public:
  static constexpr std::uint32_t length = 48;

  SampledRun() {
    for (std::uint32_t i = 0; i < length; ++i) {
      ledger::HeapReadingRecord& reading = snapshot_.heap.readings.emplace_back();
      reading.column = length - 1 - i;
      reading.time = reading.ticks = std::uint64_t{i + 1} * 100;
    }
  }

  template <class Kibibytes>
  void add_site(Kibibytes kibibytes_at) {
    ledger::HeapSiteRecord& site = snapshot_.heap.sites.emplace_back().record;
    for (std::uint32_t i = 0; i < length; ++i) {
      const auto kibibytes = static_cast<std::uint32_t>(kibibytes_at(i + 1));
      site.kibibytes.at(length - 1 - i) = kibibytes;
      site.most_bytes = std::max(site.most_bytes, std::uint64_t{kibibytes} << 10U);
    }
  }

  // In KiB, by the index of the site.
  [[nodiscard]] std::map<std::size_t, double> shares() const {
    std::vector<HeapGroup> groups;
    for (const HeapSiteSnapshot& site : snapshot_.heap.sites) groups.push_back({&site});
    std::map<std::size_t, double> shares;
    for (const auto& [site, bytes] : growth_of(snapshot_, groups).shares)
      shares[site - snapshot_.heap.sites.data()] = static_cast<double>(bytes >> 10U);
    return shares;
  }

 private:
  Snapshot snapshot_;
};

}  // namespace

TEST_CASE("mappings that are split, replaced and opened agree with a list of pages") {
  Dice dice(GENERATE(Catch::Generators::range(1U, 21U)));
  const auto marks = std::make_unique<heap::Marks>();
  layer::LiveSamples samples(*marks);
  // For each page: 0 if it is not mapped, 1 if it is reserved, and else the tick of its sample.
  std::array<std::uint64_t, 40> pages{};
  const auto site = std::make_shared<layer::HeapSite>();
  for (std::uint64_t tick = 2; tick < 200; ++tick) {
    const std::size_t start = dice.below(pages.size());
    const AddressRange range{start, start + dice.below(pages.size() - start + 1)};
    const std::span chosen = std::span(pages).subspan(start, range.bytes());
    const std::size_t action = dice.below(4);
    if (action == 0) {
      const std::uint64_t first = range.empty() ? 0 : std::min<std::uint64_t>(pages.at(start), 2);
      REQUIRE(samples.remove_mappings(range) == static_cast<heap::Mapped>(first));
      std::ranges::fill(chosen, 0);
    } else if (action == 1) {
      REQUIRE(samples.has_reserved(range) == (std::ranges::count(chosen, 1) != 0));
      if (!range.empty()) samples.open_reserved(range, {.site = site, .tick = tick});
      std::ranges::replace(chosen, std::uint64_t{1}, tick);
    } else {
      samples.add_mapping(range, {.site = action == 2 ? site : nullptr, .tick = tick});
      std::ranges::fill(chosen, action == 2 ? tick : 1);
    }

    auto found = pages;
    std::ranges::replace_if(
        found, [](std::uint64_t page) { return page > 1; }, 0);
    samples.for_each([&](std::uintptr_t at, const layer::HeapSample& sample) {
      for (std::uint64_t& page : std::span(found).subspan(at, sample.bytes)) page += sample.tick;
    });
    REQUIRE(found == pages);
  }
}

TEST_CASE("a leak keeps its size among sites that allocate once, fill up, or come and go") {
  Dice dice(GENERATE(Catch::Generators::range(1U, 101U)));
  SampledRun run;
  const std::size_t rate = 400 + dice.below(4000);
  const std::size_t once = dice.below(50'000);
  const bool leaks = dice.below(2) == 0;
  run.add_site([&](std::size_t i) { return once + (leaks ? rate * i : 0); });
  for (std::size_t others = dice.below(6); others-- > 0;) {
    const std::size_t size = dice.below(100'000);
    const std::size_t when = 1 + dice.below(SampledRun::length);
    const std::size_t period = 2 + dice.below(8);
    const std::size_t full = 1 + dice.below(SampledRun::length / 3);
    run.add_site([&](std::size_t i) { return i >= when ? size : 0; });
    run.add_site([&](std::size_t i) { return size * std::min(i, full) / full; });
    run.add_site([&](std::size_t i) { return size * (i % period) / period; });
  }
  const std::map<std::size_t, double> shares = run.shares();
  REQUIRE(shares.size() == (leaks ? 1 : 0));
  if (leaks) CHECK(shares.at(0) == Approx(rate * SampledRun::length).epsilon(0.05));
}

TEST_CASE("many lines that each keep a little are growth together") {
  SampledRun run;
  for (int line = 0; line < 12; ++line) run.add_site([](std::size_t i) { return 40 * i; });
  CHECK(run.shares().size() == 12);
}
