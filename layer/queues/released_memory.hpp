// Memory that the program has released, for as long as unfinished commands need it.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "layer/ledger/counters.hpp"
#include "layer/process/guards.hpp"

namespace clleak::layer {

// One object. The queues that need it share it.
class ReleasedMemory : ScopeGuard {
 public:
  // When the last of them lets go, it is added to `idle`, if that is not null.
  ReleasedMemory(std::uint64_t bytes, std::atomic<std::uint64_t>& total, ledger::Amount* idle)
      : bytes_(bytes), total_(total), idle_(idle) {
    total_ += bytes_;
  }
  ~ReleasedMemory() {
    total_ -= bytes_;
    if (idle_ != nullptr) counters::add_object(*idle_, bytes_);
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  std::uint64_t bytes_;
  std::atomic<std::uint64_t>& total_;
  ledger::Amount* idle_;
};

// One queue's share of it, which that queue's commands share in turn. It lives under the queue's
// lock.
class Charge : ScopeGuard {
 public:
  Charge(std::shared_ptr<ReleasedMemory> memory, std::uint64_t& queues_bytes,
         ledger::EnqueueSiteRecord& site, bool starts_round)
      : memory_(std::move(memory)),
        queues_bytes_(queues_bytes),
        site_(site),
        rounds_(starts_round ? 1 : 0) {
    queues_bytes_ += memory_->bytes();
    site_.peak_held_bytes = std::max(site_.peak_held_bytes, site_.held_bytes += memory_->bytes());
    site_.peak_rounds = std::max(site_.peak_rounds, site_.rounds += rounds_);
  }
  ~Charge() {
    queues_bytes_ -= memory_->bytes();
    site_.held_bytes -= memory_->bytes();
    site_.rounds -= rounds_;
  }

 private:
  std::shared_ptr<ReleasedMemory> memory_;
  std::uint64_t& queues_bytes_;
  ledger::EnqueueSiteRecord& site_;
  std::uint64_t rounds_;
};

}  // namespace clleak::layer
