#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/names.hpp"
#include "layer/stacks/growing_table.hpp"

namespace clleak::layer {

// Looks for CPython 3.9 or later in the process. Call it once, before the first walk.
void find_python(bool may_take_gil);
bool has_python();

// Gives each Python line a pseudo-address, so that it fits in a stack of return addresses.
class PythonFrames {
 public:
  explicit PythonFrames(Names& names) : names_(names) {}

  // Fills `frames`, innermost first, and returns how many. That is 0 unless this thread holds the
  // GIL or may take it, which could deadlock.
  std::size_t walk(std::span<void*> frames);

  // Nothing for a real return address.
  std::optional<ledger::FrameRecord> record_of(void* address);

 private:
  struct CodeLocation {
    const void* code;
    int instruction;
    void* pseudo_address;
  };

  void* pseudo_address_of(void* frame);
  void* pseudo_address(std::string_view file, std::string_view function, int line);

  Names& names_;
  Mutex mutex_;
  // By content, since the interpreter reuses the addresses of its code objects.
  std::map<std::tuple<Index, Index, int>, std::size_t> by_line_;
  std::vector<ledger::FrameRecord> records_;
  GrowingTable<CodeLocation, 10> by_code_;
  std::atomic<std::size_t> kept_codes_ = 0;
};

}  // namespace clleak::layer
