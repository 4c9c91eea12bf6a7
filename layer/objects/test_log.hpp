#pragma once

#include <cstdint>
#include <string_view>

#include "layer/objects/creation_log.hpp"

namespace clleak::layer {

// Which of the program's tests made which objects. A test keeps its record only if it leaves an
// object or a fault behind, so a long suite that is clean needs just one.
class TestLog {
 public:
  // It begins the test that was announced last, since OpenCL often starts inside the first test.
  TestLog(LedgerWriter& ledger, CreationLog& creations);

  // Works before there is any log. An empty name says that no test is running.
  static void announce(std::string_view name);
  // Ends the test that was running, and begins the one that was announced.
  void catch_up();

 private:
  [[nodiscard]] std::uint64_t count_faults() const;

  LedgerWriter& ledger_;
  CreationLog& creations_;
  Mutex mutex_;
  Index current_ = 0;  // it is used again if it is not kept
  bool is_running_ = false;
  std::uint64_t faults_before_ = 0;
};

}  // namespace clleak::layer
