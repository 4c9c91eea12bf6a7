#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "tools/cli/output/painter.hpp"

namespace clleak {

// Says on stderr the warnings that layers leave in their ledgers, with the source line.
class LiveWarnings {
 public:
  explicit LiveWarnings(const Options& options);

  void say_new(const std::string& ledger);

 private:
  void read_and_say(const std::string& ledger);

  Options options_;
  Painter painter_;
  std::map<std::string, std::size_t> said_;  // by ledger
};

}  // namespace clleak
