#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/distinct_records.hpp"
#include "layer/ledger/live_warnings.hpp"

namespace clleak::layer {

// Counts the faults that the layer sees as they happen, and warns of the first few at once.
class Faults {
 public:
  // What a bad call was about.
  struct Object {
    std::uint64_t call_number;
    std::uint64_t bytes;
  };

  Faults(LedgerWriter& ledger, LiveWarnings& warnings)
      : warnings_(warnings), misuses_(ledger), frees_(ledger), host_memory_(ledger) {}

  void add(const char* call, const ledger::MisuseRecord& misuse, Object object);
  void add(const char* call, const ledger::FreeInUseRecord& free, Object object);
  void add(const ledger::HostMemoryRecord& fault, std::uint64_t bytes);
  void take_back(const ledger::HostMemoryRecord& fault, std::uint64_t bytes);

 private:
  void count_once(ledger::Amount& objects, Object object);
  void warn_once(std::string_view kind, Index stack, const std::string& what);

  LiveWarnings& warnings_;
  Mutex mutex_;
  DistinctRecords<ledger::MisuseRecord> misuses_;
  DistinctRecords<ledger::FreeInUseRecord> frees_;
  DistinctRecords<ledger::HostMemoryRecord> host_memory_;
  // The call numbers of the objects that each record has counted, and of its latest.
  std::set<std::pair<const ledger::Amount*, std::uint64_t>> counted_;
  std::map<const ledger::Amount*, std::uint64_t> latest_;
  std::set<std::pair<Index, std::string_view>> warned_;  // by stack and kind
};

}  // namespace clleak::layer
