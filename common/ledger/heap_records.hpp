// What --heap adds to the ledger.
#pragma once

#include <array>
#include <cstdint>

#include "common/ledger/layout.hpp"

namespace clleak::ledger {

// Resident bytes, by whose they are.
struct Owners {
  std::uint64_t objects;  // what the driver has for live OpenCL objects
  std::uint64_t held;     // and for unfinished commands, with the released memory that they hold
  std::uint64_t driver;   // all else that it has allocated
  std::uint64_t program;

  [[nodiscard]] constexpr std::uint64_t sum() const { return objects + held + driver + program; }
};

// The sum of the live samples at one moment. As with SampleRecord, some readings are evenly spaced
// in calls, and only those are judged; the others are spaced in time.
struct HeapReadingRecord {
  static constexpr Table table = Table::heap_readings;
  static constexpr Index capacity = 200;
  // There are between half this many and this many of those that are spaced in calls.
  static constexpr std::size_t columns = 64;
  static constexpr std::uint32_t no_column = UINT32_MAX;

  std::uint32_t sequence;
  std::uint32_t column;  // of HeapSiteRecord::kibibytes, if it is spaced in calls
  std::uint64_t serial;
  Nanoseconds time;
  std::uint64_t ticks;  // the calls that it is spaced in
  std::uint64_t depth;
  ResidentMemory memory;
  Owners owners;
  std::array<std::uint32_t, object_type_count> objects;  // live, or kept alive if they are contexts
};

enum class HeapOwner : std::uint8_t { program, driver };

// The live samples from one stack. Those that the driver has for live objects or unfinished
// commands do not count.
struct HeapSiteRecord {
  static constexpr Table table = Table::heap_sites;
  static constexpr Index capacity = 1 << 14;

  std::uint32_t sequence;
  HeapOwner owner;
  std::uint8_t is_mapping;
  // Text: the function that allocated. For the driver it is the OpenCL function, or 0 outside any.
  Index call;
  Index first_frame;  // of the program's stack
  std::uint32_t frame_count;
  Index previous_call;  // stack: its thread's last OpenCL call, or for the driver the last enqueue
  FrameRecord allocation;  // for the driver: where most of the bytes were allocated
  std::uint64_t calls;     // of that OpenCL function, from any line
  std::uint64_t first_tick;
  std::uint64_t last_tick;  // when it first and last allocated what then stayed live
  std::uint64_t most_bytes;
  std::uint64_t blocks;  // that those bytes were in
  std::array<std::uint32_t, HeapReadingRecord::columns> kibibytes;
};

}  // namespace clleak::ledger
