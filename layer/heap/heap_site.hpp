#pragma once

#include <cstdint>
#include <vector>

#include "common/ledger/heap_records.hpp"
#include "layer/heap/opencl_function.hpp"
#include "layer/stacks/modules.hpp"

namespace clleak::layer {

// One stack that allocates. It gets a record in the ledger once a sample from there has lasted.
struct HeapSite {
  ledger::HeapOwner owner = ledger::HeapOwner::program;
  bool is_mapping = false;
  const char* allocator = nullptr;           // for the program, such as "malloc"
  const OpenClFunction* function = nullptr;  // for the driver, if it allocated inside a call
  Index module = 0;                          // that called the allocator
  Index call_stack = 0;             // of that call, if it has one; it stands for the frames
  std::uintptr_t early_caller = 0;  // if it is from before the layer started
  std::vector<ledger::FrameRecord> frames{};  // until it has a record
  Plugins plugins{};

  Index record = 0;
  Index previous_call = 0;

  // What a reading adds up.
  struct Tally {
    std::uint64_t bytes = 0;
    std::uint64_t blocks = 0;
    std::uint64_t last_tick = 0;  // of the samples that have lasted
    bool has_lasted = false;
    // A vote among the samples, which the offset with most of the bytes wins.
    std::uint64_t offset = 0;
    std::uint64_t lead = 0;
  } tally{};
};

}  // namespace clleak::layer
