#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "common/options/options.hpp"
#include "layer/commands/callback_commands.hpp"
#include "layer/commands/checkers/blocking_calls.hpp"
#include "layer/commands/checkers/enqueued_frees.hpp"
#include "layer/commands/checkers/host_transfers.hpp"
#include "layer/commands/checkers/needed_memory.hpp"
#include "layer/commands/commands.hpp"
#include "layer/commands/memory_users.hpp"
#include "layer/heap/heap_sampler.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/names.hpp"
#include "layer/objects/address_owners.hpp"
#include "layer/objects/builds.hpp"
#include "layer/objects/creation_log.hpp"
#include "layer/objects/failures.hpp"
#include "layer/objects/faults.hpp"
#include "layer/objects/freed_allocations.hpp"
#include "layer/objects/kernel_arguments.hpp"
#include "layer/objects/last_releases.hpp"
#include "layer/objects/last_uses.hpp"
#include "layer/objects/mappings.hpp"
#include "layer/objects/quarantine.hpp"
#include "layer/objects/reference_counts.hpp"
#include "layer/objects/test_log.hpp"
#include "layer/sampling/history.hpp"
#include "layer/stacks/stacks.hpp"

namespace clleak::layer {

// All that the layer knows about one process. Each part is thread-safe and calls no OpenCL
// function, so no lock is ever held across a call into the driver.
struct Recorder {  // NOLINT(clang-analyzer-optin.performance.Padding): parts need earlier ones
  Recorder(const std::string& folder, const Options& options);

  LedgerWriter ledger;
  Names names{ledger};
  Stacks stacks;
  LiveWarnings warnings;
  MemoryMeter memory{ledger};
  Commands commands;
  ObjectTable objects{ledger};
  LiveMemory live_memory{ledger, commands.all().held_bytes};
  Lifetimes lifetimes{objects, live_memory, [this](const ObjectRecord& object) { forget(object); }};
  ReferenceCounts references{objects, lifetimes};
  CreationLog creations{objects};
  TestLog tests{ledger, creations};
  KernelArguments kernel_arguments;
  AddressOwners allocations{objects};
  AddressOwners device_addresses{objects};
  FreedAllocations freed_allocations;
  LastReleases last_releases;
  Quarantine quarantine;
  Mappings mappings{ledger};
  Faults faults{ledger, warnings};
  LastUses last_uses{objects};
  Failures failures{ledger, live_memory, last_uses, warnings};
  Builds builds;
  const OnMisuse on_misuse;
  const std::uint64_t break_at;
  HostBuffers host_buffers{objects, faults};
  MemoryUsers memory_users{objects, commands};
  HostTransfers host_transfers{commands, host_buffers, faults, stacks.modules()};
  CallbackCommands callback_commands{commands};
  EnqueuedFrees enqueued_frees{commands, lifetimes, allocations};
  UnflushedWaits unflushed_waits{ledger, commands};
  BlockingCalls blocking_calls{ledger, commands, unflushed_waits};
  History history{ledger, memory, live_memory, commands, warnings};
  // Both are null unless --heap is at work.
  std::unique_ptr<NeededMemory> needed_memory;
  std::unique_ptr<HeapSampler> heap;
  // See calls/destruction.hpp.
  std::atomic<bool> destructor_callbacks_may_show = false;
  std::atomic<bool> destructor_callbacks_may_wait = false;

  // The program may have learned that commands have ended, and the layer cannot tell which.
  void stop_watching_host_memory();
  // Neither the program nor another object has a way to it any more.
  void forget(const ObjectRecord& object);
  // For memory that Lifetimes::begin_to_leave is due for. `forget` follows once it has left.
  void begin_to_forget(const ObjectRecord& object, bool may_have_been_used) {
    const ObjectRecord* owner = lifetimes.begin_to_leave(object);
    if (may_have_been_used && owner != nullptr) count_last_use_of(identity_of(*owner).handle);
  }

 private:
  void check_free(const heap::Caller& caller, AddressRange freed);
  void count_last_use_of(Handle leaving);
  void count_last_use(const ObjectRecord& object);
  void forget_other(const ObjectRecord& object);
  void forget_memory(const ObjectRecord& object);
  void forget_host_pointers(const ObjectRecord& object);
  void forget_used_memory(const ObjectRecord& object, ledger::Amount* idle);
};

}  // namespace clleak::layer
