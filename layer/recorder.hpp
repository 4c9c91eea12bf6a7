#pragma once

#include <atomic>
#include <string>

#include "clleak/shared/options.hpp"
#include "layer/history/history.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/names.hpp"
#include "layer/objects/allocations.hpp"
#include "layer/objects/epitaphs.hpp"
#include "layer/objects/kernel_arguments.hpp"
#include "layer/objects/mappings.hpp"
#include "layer/objects/misuses.hpp"
#include "layer/objects/objects.hpp"
#include "layer/queues/commands.hpp"
#include "layer/queues/memory_users.hpp"
#include "layer/stacks/stacks.hpp"

namespace clleak::layer {

// All that the layer knows about one process. Each part is thread-safe and calls no OpenCL
// function, so no lock is ever held across a call into the driver.
struct Recorder {  // NOLINT(clang-analyzer-optin.performance.Padding): parts need earlier ones
  Recorder(const std::string& folder, const Options& options);

  LedgerWriter ledger;
  Names names{ledger};
  Stacks stacks;
  Alerts alerts;
  MemoryMeter memory{ledger};
  Commands commands;
  Objects objects{ledger, [this](const ledger::ObjectRecord& object) { forget(object); }};
  KernelArguments kernel_arguments;
  Allocations allocations;
  Epitaphs epitaphs;
  Mappings mappings{ledger};
  Misuses misuses{ledger, alerts};
  const OnMisuse on_misuse;
  MemoryUsers memory_users{objects, commands};
  History history{ledger, memory, commands, alerts};
  // See hooks/destruction.hpp.
  std::atomic<bool> destructor_callbacks_may_wait = false;

 private:
  void forget(const ledger::ObjectRecord& object);
};

}  // namespace clleak::layer
