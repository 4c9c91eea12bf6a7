#include "layer/heap/ownership.hpp"

#include <algorithm>
#include <bit>

#include "common/platform/sandbox.hpp"
#include "layer/objects/live_counts.hpp"

namespace clleak::layer {
namespace {

// A smaller block shares most of its pages with others.
constexpr std::uint64_t least_measured_block = 128 << 10;
// A larger block grows as its pages are touched, as a vector's spare room is. A smaller one counts
// in full at once, so that a leak shows even if nothing is written to it.
constexpr std::uint64_t least_gradual_block = 4 << 20;

bool is_gradual(const HeapSample& sample) {
  return sample.site->is_mapping || sample.bytes >= least_gradual_block;
}

// With the header and the rounding of glibc's allocator, which add a quarter to many small blocks.
std::uint64_t footprint_of(std::uint64_t bytes) {
  return std::max<std::uint64_t>((bytes + 8 + 15) / 16 * 16, 32);
}

// To count pages takes a system call, so it is done only where they may have changed.
void measure(std::uintptr_t start, HeapSample& sample, bool memory_has_moved, bool may_ask) {
  const bool is_mapping = sample.site->is_mapping;
  if (!may_ask || (!is_mapping && sample.bytes < least_measured_block)) {
    sample.resident =
        is_mapping ? sample.bytes : sample.weight * footprint_of(sample.bytes) / sample.bytes;
    return;
  }
  const bool is_full = !is_mapping && sample.resident >= sample.weight;
  const bool is_due = is_gradual(sample)
                          ? memory_has_moved || sample.readings == 0
                          : sample.readings == 0 || std::has_single_bit(sample.readings);
  if (is_full || !is_due) return;
  const std::uint64_t resident = resident_bytes({start, start + sample.bytes});
  sample.resident = is_mapping || sample.weight == sample.bytes
                        ? resident
                        : resident * sample.weight / sample.bytes;
}

std::uint64_t bytes_of(const HeapSample& sample) {
  return is_gradual(sample) ? sample.resident : sample.weight;
}

void add_to_tally(const HeapSample& sample) {
  HeapSite::Tally& tally = sample.site->tally;
  const std::uint64_t bytes = bytes_of(sample);
  tally.bytes += bytes;
  tally.blocks += std::max<std::uint64_t>((sample.weight + sample.bytes / 2) / sample.bytes, 1);
  if (sample.readings != 0 && bytes != 0) {
    tally.has_lasted = true;
    tally.last_tick = std::max(tally.last_tick, sample.tick);
  }
  if (tally.offset == sample.offset) {
    tally.lead += bytes;
  } else if (tally.lead >= bytes) {
    tally.lead -= bytes;
  } else {
    tally.offset = sample.offset;
    tally.lead = bytes - tally.lead;
  }
}

// Returns whether the room was enough.
bool take_from(std::uint64_t& room, std::uint64_t bytes) {
  const bool fits = room > bytes / 2;
  if (fits) room -= std::min(room, bytes);
  return fits;
}

}  // namespace

Ownership::Storage Ownership::count_objects(ledger::HeapReadingRecord& reading) {
  LedgerWriter& ledger = objects_.ledger;
  Storage storage{live_memory_.bytes() + counters::get(ledger.header().quarantined_bytes),
                  commands_.all().held_bytes};
  const Index stacks = ledger.size<ledger::StackRecord>();
  for (Index index = 1; index < stacks; ++index) {
    auto& stack = ledger.at<ledger::StackRecord>(index);
    if (live_counts::created(stack).count() == 0) continue;
    reading.objects.at(static_cast<std::size_t>(counters::get(stack.type))) +=
        static_cast<std::uint32_t>(live_counts::live_or_kept(stack));
    storage.live += live_counts::undestroyed(stack).bytes;
  }
  for (Index index = 1; index < commands_.queue_count(); ++index) {
    auto& queue = ledger.at<ledger::QueueRecord>(index);
    if (ledger::in_use(counters::get(queue.sequence)))
      reading.depth += counters::get(queue.load.depth.now);
  }
  // Drivers round sizes up, and samples are no exact count.
  return {storage.live + storage.live / 8, storage.held + storage.held / 8};
}

bool Ownership::has_object(Claim* claim) {
  if (claim == nullptr || claim->object.handle.address == nullptr) return false;
  const Identity& object = claim->object;
  const auto [is_same, is_live] = objects_.with_any_record(
      object.handle.address, [&](auto&, const ObjectRecord& record, Index) {
        return std::pair(record.call_number == object.call_number, !is_dropped(record));
      });
  if (is_same && (is_live || quarantine_.has(object.handle.address))) return true;
  claim->object = {};
  return false;
}

bool Ownership::has_command(Claim* claim) {
  if (claim == nullptr) return false;
  if (claim->command && !commands_.log_of(claim->command)->is_open(claim->command.number()))
    claim->command = {};
  return claim->command || claim->is_under_way;
}

// For a sample that no live object has claimed.
std::uint64_t& Ownership::owner_of(const HeapSample& sample, Storage& room,
                                   ledger::Owners& owners) {
  // What a released object was made with is most likely held, and what came later a live one's.
  const bool was_made_as_storage = sample.claim && sample.claim->made_memory_object;
  if (was_made_as_storage && take_from(room.held, bytes_of(sample))) return owners.held;
  if (was_made_as_storage || sample.may_be_storage) {
    if (take_from(room.live, bytes_of(sample))) return owners.objects;
    if (take_from(room.held, bytes_of(sample))) return owners.held;
  }
  if (has_command(sample.claim.get())) return owners.held;
  add_to_tally(sample);
  return sample.site->owner == ledger::HeapOwner::driver ? owners.driver : owners.program;
}

void Ownership::divide(LiveSamples& samples, ledger::HeapReadingRecord& reading) {
  constexpr std::uint64_t least_move = 256 << 10;
  const std::uint64_t memory = reading.memory.total;
  const bool has_moved =
      std::max(memory, measured_at_) - std::min(memory, measured_at_) > least_move;
  if (has_moved) measured_at_ = memory;
  const bool may_ask = !is_sandboxed();
  Storage room = count_objects(reading);
  ledger::Owners& owners = reading.owners;

  samples.for_each([&](std::uintptr_t start, HeapSample& sample) {
    measure(start, sample, has_moved, may_ask);
    if (!has_object(sample.claim.get())) return;
    owners.objects += sample.resident;
    if (sample.claim->made_memory_object) room.live -= std::min(room.live, bytes_of(sample));
  });
  samples.for_each([&](std::uintptr_t, HeapSample& sample) {
    const bool is_counted = sample.claim && sample.claim->object.handle.address != nullptr;
    if (!is_counted) owner_of(sample, room, owners) += sample.resident;
    ++sample.readings;
  });
}

}  // namespace clleak::layer
