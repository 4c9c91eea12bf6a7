#include "layer/recorder/undestroyed_memory.hpp"

#include <span>

#include "common/platform/clock.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {
namespace {

bool has_undestroyed(const LedgerWriter& ledger, Index stack) {
  return live_counts::undestroyed(ledger.at<ledger::StackRecord>(stack)).count > 0;
}

}  // namespace

bool let_destructors_catch_up(Recorder& recorder) {
  int milliseconds_left = 250;
  for (Index stack = 1; stack < recorder.ledger.size<ledger::StackRecord>(); ++stack) {
    while (has_undestroyed(recorder.ledger, stack)) {
      if (milliseconds_left-- == 0) return false;
      sleep_milliseconds(1);
    }
  }
  return true;
}

void record_last_arguments(Recorder& recorder) {
  std::span<ledger::LastArgument> room = recorder.ledger.header().last_arguments;
  for (Index set = 1; set < recorder.kernel_arguments.size(); ++set) {
    for (const KernelArgument& argument : recorder.kernel_arguments.at(set).lock()) {
      const Index created = argument.storage_created;
      if (room.empty() || created == 0 || !has_undestroyed(recorder.ledger, created)) continue;
      room.front() = {set, created, argument.storage.call_number, argument.storage_bytes};
      room = room.subspan(1);
    }
  }
}

}  // namespace clleak::layer
