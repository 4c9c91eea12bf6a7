#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "layer/heap/heap_site.hpp"
#include "layer/ledger/names.hpp"

namespace clleak::layer {

// The sites that have live samples or a record. Most stacks never keep anything, and are forgotten
// again. The caller provides the lock.
class HeapSites {
 public:
  HeapSites(LedgerWriter& ledger, Names& names) : ledger_(ledger), names_(names) {}

  // `key` is a hash of all that tells one site from another. Null if there is none.
  [[nodiscard]] std::shared_ptr<HeapSite> find(std::uint64_t key) const;
  // Returns the one that has the key, if another thread was quicker.
  std::shared_ptr<HeapSite> add(std::uint64_t key, std::shared_ptr<HeapSite> site);

  // If so, new stacks should be short, and so fewer.
  [[nodiscard]] bool is_crowded() const;

  // What was allocated there before the layer started turns out to be a driver's.
  void give_to_driver(AddressRange module);

  // Writes each site's tally to the ledger, and clears it. Only with a column does it use malloc.
  void write_tallies(std::uint32_t column);

 private:
  void add_record(HeapSite& site);
  void write_tally(HeapSite& site, std::uint32_t column);

  LedgerWriter& ledger_;
  Names& names_;
  std::unordered_multimap<std::uint64_t, std::shared_ptr<HeapSite>> sites_;
  std::size_t most_before_sweep_ = 0;
};

}  // namespace clleak::layer
