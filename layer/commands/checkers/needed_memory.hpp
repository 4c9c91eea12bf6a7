#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "common/platform/short_lock.hpp"
#include "layer/commands/commands.hpp"
#include "layer/objects/range_map.hpp"

namespace clleak::layer {

// The host memory that must not be freed yet: that of each unwaited transfer, and of each unwaited
// command on a CL_MEM_USE_HOST_PTR object. Only --heap sees a free, so only then is there one.
//
// Waits do not come here. A command is dropped when a free meets it, or when many have piled up.
class NeededMemory {
 public:
  struct Need {
    CommandId id;
    AddressRange range;
    Index stack = 0;  // of the enqueue
    Index kernel_name = 0;
    Index created = 0;  // stack: of the object that lies there, if there is one
    ledger::ObjectType type = ledger::ObjectType::buffer;
  };

  // `any` is kept set for as long as there may be some.
  NeededMemory(Commands& commands, std::atomic<bool>& any) : commands_(commands), any_(any) {}

  void add(const Need& need);
  // The program may have learned that commands have ended, in a way that the layer cannot follow.
  void forget_all();
  // The memory is about to be freed. Returns a command that still needs it, if there is one.
  std::optional<Need> free(AddressRange memory);

 private:
  static constexpr std::uintptr_t page_bytes = 4096;

  std::atomic<std::uint32_t>& count_at(std::uintptr_t address);
  bool may_have_need_in(AddressRange memory);
  void erase_if(AddressRange range, auto select);

  Commands& commands_;
  std::atomic<bool>& any_;
  // How many start in each page, by a hash of it. With these, most frees take no lock.
  std::array<std::atomic<std::uint32_t>, 4096> counts_{};
  Mutex mutex_;
  RangeMap<Need> needs_;
  std::size_t adds_until_sweep_ = 0;
};

}  // namespace clleak::layer
