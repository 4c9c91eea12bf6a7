#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "common/ledger/launch_record.hpp"
#include "layer/ledger/record_pool.hpp"

namespace clleak::layer {

// The sizes of one queue's launches, for each stack and kernel. The caller provides the lock. No
// verdict rests on them, so a lack of room is no gap.
class Launches {
 public:
  using Record = ledger::LaunchRecord;

  Launches(LedgerWriter& ledger, RecordPool<Record>& pool) : ledger_(ledger), pool_(pool) {}

  // The launch is to be command `number`. The program has waited for all before `waited_before`.
  // Returns its record, or null if there is no room.
  Record* add(const ledger::Launch& launch, std::uint64_t number, std::uint64_t waited_before);
  // The driver has refused the latest launch from there.
  void take_back(Index stack, Index kernel_name);
  // Makes a lasting copy of the launch that stands for the site's unwaited ones.
  void copy_for(std::uint32_t failed_wait, const ledger::EnqueueSiteRecord& site,
                std::uint64_t waited_before);
  void clear();

 private:
  struct Site {
    Index latest = 0;
    Index suspect = 0;  // an earlier launch, whose buffers fell furthest short of its work-items
  };

  [[nodiscard]] Record& at(Index index) const { return ledger_.at<Record>(index); }
  [[nodiscard]] std::uint64_t shortfall_of(Index index, std::uint64_t waited_before) const;
  void give_back(Index& index);

  LedgerWriter& ledger_;
  RecordPool<Record>& pool_;
  std::map<std::pair<Index, Index>, Site> sites_;  // by stack and kernel name
};

}  // namespace clleak::layer
