#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <unordered_map>

#include "common/heap/interposer.hpp"
#include "layer/heap/heap_site.hpp"
#include "layer/objects/handle.hpp"

namespace clleak::layer {

// What an OpenCL call has made. All that the driver allocated in the call is theirs while they
// last.
struct Claim {
  bool is_under_way = true;
  Identity object{};  // it has no address if there is none, or once it is known to be gone
  ledger::CommandId command{};  // likewise
  bool made_memory_object = false;
};

// A sampled block, or an anonymous mapping.
struct HeapSample {
  std::shared_ptr<HeapSite> site;  // null for a mapping that is only reserved
  std::shared_ptr<Claim> claim{};
  std::uint64_t weight = 0;  // the bytes that a block stands for
  std::uint64_t bytes = 0;
  std::uint64_t offset = 0;  // of its allocation, in the site's module
  std::uint64_t tick = 0;
  std::uint64_t resident = 0;
  std::uint32_t readings = 0;   // that it has lived through
  bool may_be_storage = false;  // it has the size of one of the program's memory objects
};

// The samples that have not been freed. The caller provides the lock.
class LiveSamples {
 public:
  explicit LiveSamples(heap::Marks& marks) : marks_(marks) {}

  [[nodiscard]] std::size_t block_count() const { return blocks_.size(); }

  void add_block(std::uintptr_t start, HeapSample sample);
  void remove_block(std::uintptr_t start);

  // It replaces whatever was there.
  void add_mapping(AddressRange range, HeapSample sample);
  // Returns what was at the start of the range.
  heap::Mapped remove_mappings(AddressRange range);
  [[nodiscard]] bool has_reserved(AddressRange range);
  // The reserved parts of the range become mappings like that one.
  void open_reserved(AddressRange range, const HeapSample& like);

  // `visit` gets each one's address and sample. It does not see what is only reserved.
  void for_each(auto visit) {
    for (auto& [start, block] : blocks_) visit(start, block);
    for (auto& [start, mapping] : mappings_) {
      if (mapping.site) visit(start, mapping);
    }
  }

 private:
  using Mappings = std::map<std::uintptr_t, HeapSample>;

  Mappings::iterator first_past(std::uintptr_t address);
  Mappings::iterator split_at(std::uintptr_t address);

  heap::Marks& marks_;
  std::unordered_map<std::uintptr_t, HeapSample> blocks_;
  Mappings mappings_;  // none overlaps another
};

}  // namespace clleak::layer
