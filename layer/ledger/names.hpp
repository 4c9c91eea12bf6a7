#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// Writes each distinct text to the ledger once.
class Names {
 public:
  explicit Names(LedgerWriter& ledger) : ledger_(ledger) {}

  // 0 for an empty text, or when there is no room.
  Index intern(std::string_view text);

 private:
  LedgerWriter& ledger_;
  std::mutex mutex_;
  std::map<std::string, Index, std::less<>> known_;
};

}  // namespace clleak::layer
