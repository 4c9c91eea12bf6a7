// A rise of the process's resident memory that OpenCL's objects and commands cannot account for.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "tools/cli/read/snapshot.hpp"

namespace clleak {

// All of these leave out the first quarter of the run.
struct UnexplainedRise {
  std::uint64_t rise = 0;
  std::uint64_t explained = 0;
  std::uint64_t calls = 0;  // creates and enqueues
  ledger::Nanoseconds nanoseconds = 0;
  bool objects_rose = false;

  [[nodiscard]] std::uint64_t bytes() const { return rise - explained; }
};

std::optional<UnexplainedRise> unexplained_rise(const Snapshot& snapshot);

// More than the runtimes that were measured need for an unfinished command, or for a light object.
inline constexpr std::uint64_t bytes_per_record = 2 << 10;

// The most that a driver may need for objects of that type whose count went so, in equal parts of
// the run. It is 0 unless they rose steadily, and it leaves out their own bytes.
std::uint64_t most_for_rising(ledger::ObjectType type, std::span<const std::uint64_t> counts);

}  // namespace clleak
