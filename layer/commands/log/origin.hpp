#pragma once

#include "common/ledger/layout.hpp"
#include "layer/commands/log/thread_leads.hpp"

namespace clleak::layer {

// Where some commands came from, and so which counts they are part of.
struct Origin {
  ledger::EnqueueSiteRecord* site = nullptr;
  ThreadLeads::Lead* lead = nullptr;
  bool counts_at_exit = false;

  bool operator==(const Origin&) const = default;
};

}  // namespace clleak::layer
