#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/live_warnings.hpp"

namespace clleak::layer {

// Gives each distinct misuse one record, however often it happens.
class Misuses {
 public:
  Misuses(LedgerWriter& ledger, LiveWarnings& warnings) : ledger_(ledger), warnings_(warnings) {}

  // `call_number` tells the object from others; `misuse.objects` has its size.
  void add(const char* call, ledger::MisuseRecord misuse, std::uint64_t call_number);

 private:
  using Key =
      std::tuple<ledger::Misuse, ledger::Route, ledger::ObjectType, Index, Index, Index, Index>;
  struct Known {
    Index record;
    std::uint64_t last_call;
  };

  bool is_new_object(Known& known, std::uint64_t call_number);

  LedgerWriter& ledger_;
  LiveWarnings& warnings_;
  Mutex mutex_;
  std::map<Key, Known> known_;
  std::set<std::pair<Index, std::uint64_t>> counted_;  // by record and call number
  std::set<Index> said_;                               // stacks
};

}  // namespace clleak::layer
