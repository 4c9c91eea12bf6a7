#pragma once

#include <string>

#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/names.hpp"
#include "layer/objects/objects.hpp"
#include "layer/queues/commands.hpp"
#include "layer/stacks/stacks.hpp"

namespace clleak::layer {

// All that the layer knows about one process. Each part is thread-safe and calls no OpenCL
// function, so no lock is ever held across a call into the driver.
struct Recorder {
  Recorder(const std::string& folder, int num_callers)
      : ledger(folder), stacks(ledger, names, num_callers) {}

  LedgerWriter ledger;
  Names names{ledger};
  Stacks stacks;
  Commands commands{ledger};
  Objects objects{ledger, [this](Index queue) { commands.close_queue(queue); }};
};

}  // namespace clleak::layer
