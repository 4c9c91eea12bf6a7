#include "layer/objects/test_log.hpp"

namespace clleak::layer {
namespace {

Mutex announcing;
ledger::TestRecord::Name announced_test;

}  // namespace

TestLog::TestLog(LedgerWriter& ledger, CreationLog& creations)
    : ledger_(ledger), creations_(creations) {
  catch_up();
}

void TestLog::announce(std::string_view name) {
  const std::lock_guard lock(announcing);
  announced_test = {};
  name.copy(announced_test.data(), announced_test.size() - 1);
}

std::uint64_t TestLog::count_faults() const {
  return ledger_.size<ledger::MisuseRecord>() + ledger_.size<ledger::FreeInUseRecord>();
}

void TestLog::catch_up() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_running_, false)) {
    auto& ended = ledger_.at<ledger::TestRecord>(current_);
    ended.last_call = creations_.mark();
    if (count_faults() != faults_before_ || !creations_.alive_since(ended.calls_before).empty())
      current_ = 0;
  }
  const std::lock_guard announcement(announcing);
  if (announced_test.front() == 0) return;
  if (current_ == 0) current_ = ledger_.append<ledger::TestRecord>();
  if (current_ == 0) return;  // findings then lack the test's name, and nothing else
  ledger_.at<ledger::TestRecord>(current_) = {creations_.mark(), UINT64_MAX, announced_test};
  faults_before_ = count_faults();
  is_running_ = true;
}

}  // namespace clleak::layer
