#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "common/platform/own_memory.hpp"
#include "layer/stacks/modules.hpp"

namespace clleak::layer {

// At most 64 bytes of some host memory: all of it, or 32 from its start and 16 each from its middle
// and its end. The start matters most, since free() writes there. A change elsewhere is missed, and
// so is one that is undone before the wait. A sample is the program's own data, and never goes into
// the ledger or a report.
using HostSample = std::array<std::byte, 64>;

// Takes samples of the sources of writes, and compares them later, without ever faulting. The
// caller provides the lock.
class SourceSampler {
 public:
  explicit SourceSampler(const Modules& modules) : modules_(modules) {}

  // Call it while the write cannot have started, or inside its enqueue. Returns false if the host
  // cannot read that memory, as with a pointer that only a device can follow.
  bool take(AddressRange source, HostSample& sample);
  // The source may be gone, and another thread may be freeing it at this very moment.
  Comparison compare(AddressRange source, const HostSample& sample);
  // Forgets what it knows of the memory. Call it after comparing, before the program goes on.
  void forget();

 private:
  bool is_readable(std::uintptr_t page);
  bool stays_mapped(std::uintptr_t page);

  const Modules& modules_;
  KernelReader reader_;
  std::array<std::uintptr_t, 8> readable_pages_{};  // so that a batch asks once about each
  std::uintptr_t lasting_page_ = 0;                 // the last that `stays_mapped` held for
  std::uintptr_t passing_page_ = 0;                 // and the last that it did not
  // A loop often sends the same memory again and again.
  AddressRange unchanged_source_{};
  HostSample unchanged_sample_{};
};

}  // namespace clleak::layer
