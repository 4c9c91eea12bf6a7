// Memory that the program has released, for as long as unfinished commands need it.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "common/platform/threads.hpp"
#include "layer/ledger/counters.hpp"

namespace clleak::layer {

// One released object. The queues whose commands still need it share the ownership of this.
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

// The released memory that one queue's commands hold. The caller provides the lock.
class HeldMemory {
 public:
  // One object as this queue counts it. The commands that need it share the ownership of this.
  class Share : ScopeGuard {
   public:
    Share(std::shared_ptr<ReleasedMemory> memory, std::uint64_t& queues_bytes,
          ledger::EnqueueSiteRecord& site, bool starts_round)
        : memory_(std::move(memory)),
          queues_bytes_(queues_bytes),
          site_(site),
          rounds_(starts_round ? 1 : 0) {
      queues_bytes_ += memory_->bytes();
      site_.peak_held_bytes = std::max(site_.peak_held_bytes, site_.held_bytes += memory_->bytes());
      site_.peak_rounds = std::max(site_.peak_rounds, site_.rounds += rounds_);
    }
    ~Share() {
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

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  std::shared_ptr<Share> make_share(std::shared_ptr<ReleasedMemory> memory,
                                    ledger::EnqueueSiteRecord& site, bool starts_round) {
    return std::make_shared<Share>(std::move(memory), bytes_, site, starts_round);
  }
  void hold(std::uint64_t command, std::shared_ptr<Share> share) {
    shares_.emplace(command, std::move(share));
  }
  void release(std::uint64_t command) {
    if (!shares_.empty()) shares_.erase(command);
  }

 private:
  std::uint64_t bytes_ = 0;
  std::multimap<std::uint64_t, std::shared_ptr<Share>> shares_;  // by command
};

}  // namespace clleak::layer
