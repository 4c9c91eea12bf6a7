#pragma once

#include <atomic>
#include <cstdint>

#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// The process's resident memory, less the ledger and an estimate of the layer's own heap.
class MemoryMeter {
 public:
  explicit MemoryMeter(LedgerWriter& ledger) : ledger_(ledger) {}

  // The last reading, if /proc cannot be read. It takes some microseconds.
  ResidentMemory read();
  // The total, from a reading that is at most 10 ms old.
  std::uint64_t recent_total();

  void set_command_bytes(std::uint64_t bytes) { command_bytes_ = bytes; }

 private:
  [[nodiscard]] std::uint64_t own_heap() const;

  LedgerWriter& ledger_;
  std::atomic<std::uint64_t> command_bytes_ = 0;
  std::atomic<std::uint64_t> last_total_ = 0;
  std::atomic<std::uint64_t> last_anonymous_ = 0;
  std::atomic<std::uint32_t> last_time_ = UINT32_MAX;
};

}  // namespace clleak::layer
