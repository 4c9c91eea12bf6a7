#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "common/platform/short_lock.hpp"
#include "layer/objects/object_table.hpp"

namespace clleak::layer {

// Finds the buffer that an address on a device lies in.
class DeviceAddresses {
 public:
  explicit DeviceAddresses(ObjectTable& objects) : objects_(objects) {}

  void add(Handle buffer, std::uint64_t start);

  // Null if no live buffer is known there, or if buffers on two devices have had that address at
  // once.
  ObjectRecord* buffer_at(std::uint64_t address);

 private:
  struct Range {
    std::uint64_t end = 0;
    Identity buffer;  // with no address, the range has had several at once
  };

  ObjectRecord* live_record(const Range& range);
  bool is_stale(const Range& range);

  ObjectTable& objects_;
  Mutex mutex_;
  // No two overlap. A release leaves its range here, so that it costs other programs nothing.
  std::map<std::uint64_t, Range> by_start_;
  std::size_t size_after_sweep_ = 0;
};

}  // namespace clleak::layer
