#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "layer/commands/log/user_events.hpp"
#include "layer/ledger/record_pool.hpp"

namespace clleak::layer {

// What the logs of all queues share.
struct AllLogs {
  LedgerWriter& ledger;
  RecordPool<ledger::EnqueueSiteRecord> site_records{ledger};
  UserEvents user_events{ledger};
  std::atomic<std::uint64_t> held_bytes = 0;  // what two queues hold counts once
  std::atomic<bool> are_linked = false;       // some command has waited for one on another queue
  // A log calls it when it drops something that a wait could have reached other commands through.
  // Commands::waited says what follows. It takes no lock.
  std::function<void()> lose_track{};
};

}  // namespace clleak::layer
