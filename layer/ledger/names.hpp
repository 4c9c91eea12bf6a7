#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "common/platform/short_lock.hpp"
#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// Writes each distinct text to the ledger once.
class Names {
 public:
  explicit Names(LedgerWriter& ledger) : ledger_(ledger) {}

  // 0 for an empty text, or when there is no room.
  Index intern(std::string_view text);
  // It stays valid. Empty for 0.
  const char* text(Index index);
  // As intern, for a name that the program chose. Those may be endless, so they have a cap.
  Index intern_label(std::string_view text);

 private:
  LedgerWriter& ledger_;
  Mutex mutex_;
  std::map<std::string, Index, std::less<>> known_;
  std::map<Index, const char*> texts_ = {{0, ""}};
  std::size_t labels_ = 0;
};

}  // namespace clleak::layer
