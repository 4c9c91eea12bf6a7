#pragma once

#include <atomic>
#include <cstdint>

#include "common/platform/threads.hpp"
#include "layer/ledger/counters.hpp"

namespace clleak::layer {

// One object that the program has released. The queues whose commands may still need it share the
// ownership of this.
class ReleasedMemory : ScopeGuard {
 public:
  // When the last of them lets go, it is added to `idle`, if that is not null.
  ReleasedMemory(std::uint64_t bytes, std::atomic<std::uint64_t>& total, ledger::Amount* idle,
                 bool is_destroyed)
      : bytes_(bytes), total_(total), idle_(idle), is_destroyed_(is_destroyed) {
    if (!is_destroyed_) total_ += bytes_;
  }
  ~ReleasedMemory() {
    if (!is_destroyed_) total_ -= bytes_;
    if (ledger::Amount* idle = idle_) counters::add_object(*idle, bytes_);
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  // The driver destroyed it inside its release, so no command holds it.
  [[nodiscard]] bool is_destroyed() const { return is_destroyed_; }

  // A queue lets go with no proof that its command has finished, so the driver may rightly keep it.
  void may_stay_in_use() { idle_ = nullptr; }

 private:
  std::uint64_t bytes_;
  std::atomic<std::uint64_t>& total_;
  std::atomic<ledger::Amount*> idle_;
  bool is_destroyed_;
};

}  // namespace clleak::layer
