#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "common/platform/address_range.hpp"
#include "common/platform/fences.hpp"
#include "common/platform/short_lock.hpp"
#include "layer/objects/faults.hpp"
#include "layer/objects/object_table.hpp"
#include "layer/objects/range_map.hpp"

namespace clleak::layer {

// The host memory of an object. That of an image may have gaps between its rows.
struct HostArea {
  AddressRange range;
  std::uint64_t row_bytes = 0;  // both are 0 if it has no gaps
  std::uint64_t row_pitch = 0;

  // The ranges must overlap. Two tiles of one picture, or its two fields, still share nothing.
  [[nodiscard]] bool shares_bytes_with(const HostArea& other) const;
};

// The live buffers and images that were made with CL_MEM_USE_HOST_PTR over ordinary memory, each
// known by its call number. If two share memory and commands use both, the result is undefined.
//
// That is harmless in practice if both are only read. It is most likely so, too, if they are only
// ever used together by a kernel, as when a library is given one matrix for two of its inputs. To
// map one for writing does harm only if the other is used afterwards: OpenCV maps each before its
// release, only to bring the host's copy up to date.
class HostBuffers {
 public:
  struct Use {
    std::uint64_t call_number;
    Access access;
  };

  HostBuffers(ObjectTable& objects, Faults& faults) : objects_(objects), faults_(faults) {}

  [[nodiscard]] bool any() const { return is_set_now(any_); }

  // `by_kernels` is what its flags let a kernel do.
  void add(Identity object, Index stack, HostArea area, Access by_kernels);
  // Returns its range, if it was one of these and a command has used it.
  std::optional<AddressRange> remove(std::uint64_t call_number);
  // Nothing if it is not one of these.
  std::optional<Access> access_by_kernels(std::uint64_t call_number);
  struct Place {
    AddressRange range;
    Index created;  // stack
    ObjectType type;
  };
  // Likewise.
  std::optional<Place> place_of(std::uint64_t call_number);
  // A launch names these objects, or another command names one. They need not be among these.
  void note_uses(std::span<const Use> uses);
  void note_map(Use use);
  // Until then, to repeat a launch tells nothing new.
  [[nodiscard]] bool wants_every_launch() const {
    return any_shared_map_.load(std::memory_order_relaxed);
  }
  // Whether a command may write to some of that memory through one of these.
  bool is_used(AddressRange range);

 private:
  struct Buffer {
    Identity object;
    Index stack;
    HostArea area;
    Access by_kernels;
    std::uint64_t first_use = 0;              // its place among all first uses; 0 until then
    Access access = Access::reads;            // the most that any command has had
    std::vector<std::uint64_t> companions{};  // that every one of its commands has named too
    bool was_mapped_to_write = false;
    // How it has been reported. Of two that overlap, that is done for the one that was used later.
    std::optional<ledger::HostMemoryRecord> fault{};
  };

  bool note_use(Buffer& buffer, Access access, std::span<const Use> together);
  void check(Buffer& buffer);
  void report(Buffer& newer, const Buffer& older, bool may_be_stale);

  ObjectTable& objects_;
  Faults& faults_;
  std::atomic<bool> any_ = false;
  std::atomic<bool> any_shared_map_ = false;  // of memory that another object has, for writing
  Mutex mutex_;
  std::unordered_map<std::uint64_t, Buffer> buffers_;
  RangeMap<Buffer*> used_;
  std::uint64_t first_uses_ = 0;
};

}  // namespace clleak::layer
