// The part of Submission that concerns the host memory of a command.
#include <bit>
#include <optional>

#include "common/platform/inlining.hpp"
#include "layer/calls/submission.hpp"

namespace clleak::layer {

// SVM and USM are not watched, since kernels reach them in ways that the layer cannot follow.
bool Submission::is_in_allocation(Recorder& recorder, AddressRange range) const {
  return names_allocation_ &&
         recorder.allocations.containing(std::bit_cast<const void*>(range.start));
}

CLLEAK_SIDE_PATH void Submission::check_mapped_pointer(Recorder& recorder, const HostAccess& access,
                                                       AddressRange range) const {
  if (range.empty() || is_in_allocation(recorder, range)) return;
  const std::optional<Mappings::Dangling> pointer = recorder.mappings.dangling_at(range.start);
  if (!pointer) return;
  recorder.faults.add({.reason = ledger::Reason::released_mapping,
                       .type = pointer->type,
                       .stack = command_.stack,
                       .created = pointer->created,
                       .mapped = pointer->mapped,
                       .released = pointer->released},
                      access.bytes);
}

CLLEAK_SIDE_PATH void Submission::check_transfer(const HostAccess& access) const {
  record_([&](Recorder& recorder) {
    if (!access.destination.empty()) recorder.host_transfers.before_read(access.destination);
    if (!recorder.mappings.any_dangling()) return;
    check_mapped_pointer(recorder, access, access.source);
    check_mapped_pointer(recorder, access, access.destination);
  });
}

// A kept event may keep the memory that its transfer has read or written.
CLLEAK_SIDE_PATH void Submission::count_transfer(std::uint64_t bytes) const {
  record_([&](Recorder& recorder) {
    counters::add(recorder.ledger.at<ledger::StackRecord>(command_.stack).transfer_bytes, bytes);
  });
}

HostTransfers::Transfer Submission::transfer_of(Recorder& recorder, const HostAccess& access,
                                                AddressRange range) const {
  const bool may_be_gated =
      queue_->may_wait_outside() && recorder.commands.all().user_events.any_pending();
  return {id_, range, access.bytes, command_.stack, access.type, may_be_gated};
}

CLLEAK_HOT_PATH void Submission::watch_source(const HostAccess& access) const {
  record_([&](Recorder& recorder) {
    if (!is_in_allocation(recorder, access.source))
      recorder.host_transfers.add_write(transfer_of(recorder, access, access.source));
  });
}

void Submission::watch_destination(const HostAccess& access) const {
  record_([&](Recorder& recorder) {
    if (!is_in_allocation(recorder, access.destination))
      recorder.host_transfers.add_read(transfer_of(recorder, access, access.destination));
  });
}

void Submission::will_share_host_memory() const {
  record_([](Recorder& recorder) { recorder.host_transfers.stop_watching(all_addresses); });
}

void Submission::shares_host_memory() const {
  if (!id_) return;
  record_([&](Recorder& recorder) { recorder.host_transfers.add_fill(id_, all_addresses); });
}

}  // namespace clleak::layer
