// The part of Submission that concerns the host memory of a command.
#include <optional>
#include <vector>

#include "common/platform/inlining.hpp"
#include "layer/calls/submission.hpp"

namespace clleak::layer {

// SVM and USM are not watched, since kernels reach them in ways that the layer cannot follow.
bool Submission::is_in_allocation(Recorder& recorder, AddressRange range) const {
  return names_allocation_ && recorder.allocations.at(range.start) != nullptr;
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

CLLEAK_SIDE_PATH void Submission::check_transfer(const HostAccess& access) {
  record_([&](Recorder& recorder) {
    // Only its pointers tell which way a copy goes.
    if (!access.source.empty() && is_in_allocation(recorder, access.destination))
      command_.role =
          is_in_allocation(recorder, access.source) ? CommandRole::work : CommandRole::upload;
    if (!access.destination.empty())
      recorder.host_transfers.stop_watching(access.destination, access.bytes == 0);
    if (!recorder.mappings.any_dangling()) return;
    check_mapped_pointer(recorder, access, access.source);
    check_mapped_pointer(recorder, access, access.destination);
  });
}

CLLEAK_HOT_PATH CLLEAK_SIDE_PATH void Submission::transfers(const HostAccess& access) const {
  record_([&](Recorder& recorder) {
    const auto& [source, destination, bytes, type, device_side] = access;
    // A kept event may keep the memory that its transfer has read or written.
    if (programs_event_ != nullptr)
      counters::add(recorder.ledger.at<ledger::StackRecord>(command_.stack).transfer_bytes, bytes);
    if (blocking_ != Blocking::no || !id_) return;
    if (recorder.needed_memory) note_needed_memory(recorder, access);
    if (!source.empty() && !is_in_allocation(recorder, source))
      recorder.host_transfers.add_write({id_, source, bytes, command_.stack, type});
    if (destination.empty() || is_in_allocation(recorder, destination)) return;
    if (bytes == 0) return recorder.host_transfers.add_fill(id_, destination);
    recorder.host_transfers.add_read(
        {id_, destination, bytes, command_.stack, type, device_side, call_number_});
  });
}

CLLEAK_SIDE_PATH void Submission::note_needed_memory(Recorder& recorder,
                                                     const HostAccess& access) const {
  if (access.bytes == 0) return;  // it is no transfer, so the range is only a bound
  for (const AddressRange range : {access.source, access.destination}) {
    if (!range.empty() && !is_in_allocation(recorder, range))
      recorder.needed_memory->add(
          {.id = id_, .range = range, .stack = command_.stack, .type = access.type});
  }
}

CLLEAK_SIDE_PATH void Submission::note_needed_object(Recorder& recorder,
                                                     std::uint64_t call_number) const {
  if (!recorder.needed_memory || blocking_ != Blocking::no) return;
  if (const std::optional<HostBuffers::Place> place = recorder.host_buffers.place_of(call_number)) {
    recorder.needed_memory->add(
        {id_, place->range, command_.stack, command_.kernel_name, place->created, place->type});
  }
}

// A kernel that is given a pointer to ordinary memory may write to any, until it has finished.
CLLEAK_SIDE_PATH void Submission::note_shared_arguments(Recorder& recorder) {
  for (const KernelArgument& argument : arguments_->lock()) {
    names_allocation_ = names_allocation_ || argument.storage.is_allocation;
    has_host_pointer_ = has_host_pointer_ || argument.object.handle.address == nullptr;
  }
  if (has_host_pointer_) recorder.host_transfers.stop_watching(all_addresses);
}

CLLEAK_SIDE_PATH void Submission::note_host_buffer_arguments(Recorder& recorder) const {
  std::vector<HostBuffers::Use> uses;
  for (const KernelArgument& argument : arguments_->lock()) {
    if (argument.host_access) uses.push_back({argument.storage.call_number, *argument.host_access});
  }
  if (!uses.empty()) recorder.host_buffers.note_uses(uses);
  for (const HostBuffers::Use& use : uses) note_needed_object(recorder, use.call_number);
}

}  // namespace clleak::layer
