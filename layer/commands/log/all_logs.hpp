#pragma once

#include <atomic>
#include <cstdint>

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
  // Some queue has summed up old commands, and no longer knows which of them a wait reaches.
  std::atomic<bool> has_outlined = false;
};

}  // namespace clleak::layer
