#pragma once

#include <cstdint>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/distinct_records.hpp"
#include "layer/objects/object_table.hpp"

namespace clleak::layer {

// Counts memory by the stack that made it and the stack that used it last. A pool hands a buffer
// from line to line with no OpenCL call, so only a use shows who has it now.
class LastUses {
 public:
  explicit LastUses(ObjectTable& objects) : objects_(objects) {}

  // For memory that some command has named, as it stops counting as live.
  void count_release(const ObjectRecord& memory);
  // For all the memory that is alive. `moment` is as in ledger::FailureRecord.
  void count_at_failure(std::uint32_t moment);

 private:
  void count(const ledger::LastUseRecord& use);

  ObjectTable& objects_;
  Mutex mutex_;
  DistinctRecords<ledger::LastUseRecord> records_{objects_.ledger};
};

}  // namespace clleak::layer
