#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "common/platform/modules.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/names.hpp"

namespace clleak::layer {

// An address in the loader, once the layer has made sure that it cannot be unloaded. Set it before
// the first Modules.
inline std::atomic<const void*> permanent_loader = nullptr;

// Turns addresses into module and offset at once, since a plug-in may be gone by the report.
class Modules {
 public:
  Modules(LedgerWriter& ledger, Names& names);

  // Whether the code can never be unloaded.
  [[nodiscard]] bool is_permanent(std::uintptr_t address) const;

  [[nodiscard]] bool is_in_c_library(std::uintptr_t address) const {
    return c_library_.contains(address);
  }

  // Catches up with dlopen and dlclose. The result grows whenever another module has taken
  // addresses that `locate` has answered for.
  std::uint32_t generation();

  ledger::FrameRecord locate(std::uintptr_t return_address);

 private:
  struct Known {
    LoadedModule loaded;
    bool used = false;
    Index record = 0;
  };

  void learn(LoadedModule loaded);
  Index write_record(const LoadedModule& loaded);

  LedgerWriter& ledger_;
  Names& names_;
  std::vector<AddressRange> permanent_;
  AddressRange c_library_{};
  std::atomic<std::uint64_t> loads_seen_ = 0;
  std::atomic<std::uint32_t> generation_ = 0;
  std::mutex mutex_;
  std::map<std::uintptr_t, Known> by_end_;
  std::map<std::pair<Index, Index>, Index> records_;  // by path and build id
};

}  // namespace clleak::layer
