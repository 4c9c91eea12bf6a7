#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/names.hpp"

namespace clleak::layer {

// Gives each place in Python or Java source a pseudo-address, so that it fits in a stack of return
// addresses.
class SourceFrames {
 public:
  explicit SourceFrames(Names& names) : names_(names) {}

  // Null if the ledger has no room for the names.
  void* address_of(std::string_view file, std::string_view function,
                   ledger::SourcePosition position);

  // Nothing for a real return address.
  std::optional<ledger::FrameRecord> record_of(void* address);

 private:
  Names& names_;
  Mutex mutex_;
  std::map<std::tuple<Index, Index, std::uint64_t>, std::size_t> by_content_;
  std::vector<ledger::FrameRecord> records_;
};

}  // namespace clleak::layer
