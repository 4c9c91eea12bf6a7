#pragma once

#include <array>
#include <map>
#include <utility>

#include "common/platform/inlining.hpp"
#include "layer/ledger/record_pool.hpp"

namespace clleak::layer {

// Counts one queue's commands by their stack and their kernel. The caller provides the lock.
class EnqueueSites {
 public:
  using Record = ledger::EnqueueSiteRecord;

  EnqueueSites(LedgerWriter& ledger, RecordPool<Record>& pool, Index queue)
      : ledger_(ledger), pool_(pool), queue_(queue) {}

  // Null if there is no room.
  Record* find_or_add(Index stack, Index kernel_name) {
    Record*& recent = recent_[stack % recent_.size()];
    if (recent != nullptr && recent->stack == stack && recent->kernel_name == kernel_name)
      return recent;
    const auto known = sites_.find({stack, kernel_name});
    return recent = known != sites_.end() ? &at(known->second) : add(stack, kernel_name);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [key, site] : sites_) visit(at(site));
  }

  // The stack of the site with the highest such figure.
  [[nodiscard]] Index busiest(std::uint64_t Record::*figure) const {
    std::pair<std::uint64_t, Index> most;
    for_each([&](const Record& site) { most = std::max(most, {site.*figure, site.stack}); });
    return most.second;
  }

  void clear() {
    for (const auto& [key, site] : sites_) pool_.give_back(site);
    sites_.clear();
    recent_ = {};
  }

 private:
  CLLEAK_RARE_PATH Record* add(Index stack, Index kernel_name) {
    const Index site = pool_.take();
    if (site == 0) return nullptr;
    Record content{};
    content.queue = queue_;
    content.stack = stack;
    content.kernel_name = kernel_name;
    LedgerWriter::publish(at(site), content);
    sites_.emplace(std::pair(stack, kernel_name), site);
    return &at(site);
  }

  [[nodiscard]] Record& at(Index site) const { return ledger_.at<Record>(site); }

  LedgerWriter& ledger_;
  RecordPool<Record>& pool_;
  const Index queue_;
  std::map<std::pair<Index, Index>, Index> sites_;  // by stack and kernel name
  std::array<Record*, 16> recent_{};
};

}  // namespace clleak::layer
