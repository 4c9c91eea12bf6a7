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

// One that says no more than its kind, its call and what that is about.
inline ledger::MisuseRecord plain_misuse(ledger::Misuse kind, Index stack,
                                         ledger::ObjectType type) {
  ledger::MisuseRecord misuse{};
  misuse.kind = kind;
  misuse.stack = stack;
  misuse.type = misuse.expected = type;
  return misuse;
}

inline ledger::MisuseRecord host_memory_misuse(ledger::Reason reason, Index stack,
                                               ledger::ObjectType type, std::uint64_t bytes) {
  ledger::MisuseRecord misuse = plain_misuse(ledger::Misuse::host_memory, stack, type);
  misuse.reason = reason;
  misuse.objects.bytes = bytes;
  return misuse;
}

// Gives each distinct misuse one record, however often it happens.
class Misuses {
 public:
  Misuses(LedgerWriter& ledger, LiveWarnings& warnings) : ledger_(ledger), warnings_(warnings) {}

  // `call_number` tells the object from others; `misuse.objects` has its size.
  void add(const char* call, const ledger::MisuseRecord& misuse, std::uint64_t call_number);
  // For a misuse that counts each time it happens. Returns its record, or 0 if there is no room.
  Index count(const ledger::MisuseRecord& misuse);
  // That many of the record's cases have turned out to be no fault.
  void retract(Index index, std::uint64_t times);

 private:
  using Key = std::tuple<ledger::Misuse, ledger::Route, ledger::ObjectType, ledger::Proof,
                         ledger::Reason, Index, Index, Index, Index>;
  struct Known {
    Index record;
    std::uint64_t last_call;
  };

  // Null if there is no room.
  Known* find_or_add(ledger::MisuseRecord misuse);
  void say_once(const char* call, const ledger::MisuseRecord& misuse);
  bool is_new_object(Known& known, std::uint64_t call_number);

  LedgerWriter& ledger_;
  LiveWarnings& warnings_;
  Mutex mutex_;
  std::map<Key, Known> known_;
  std::set<std::pair<Index, std::uint64_t>> counted_;  // by record and call number
  std::set<std::pair<Index, ledger::Misuse>> said_;    // by stack
};

}  // namespace clleak::layer
