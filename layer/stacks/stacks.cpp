#include "layer/stacks/stacks.hpp"

#include <algorithm>
#include <bitset>

#include "clleak/shared/options.hpp"
#include "layer/stacks/unwinder.hpp"

namespace clleak::layer {
namespace {

// Findings are grouped by whole paths, so the depth does not shrink with --num-callers.
constexpr std::size_t least_depth = 128;
// Room for the frames that the report leaves out: layers, the loader and bindings.
constexpr std::size_t hidden_frames = 32;
// What is kept of a new stack once the table is nearly full.
constexpr std::size_t short_depth = 8;

std::uint64_t mix(std::uint64_t hash, const void* pointer) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return (hash ^ (hash >> 32U) ^ reinterpret_cast<std::uintptr_t>(pointer)) * golden_ratio;
}

// Keeps the first of each address. Otherwise a tree recursion would make a stack for every leaf.
std::span<void*> fold_recursion(std::span<void*> addresses) {
  std::bitset<1024> maybe_seen;
  auto kept_end = addresses.begin();
  for (void* address : addresses) {
    auto seen = maybe_seen[mix(0, address) >> 54U];
    if (seen && std::find(addresses.begin(), kept_end, address) != kept_end) continue;
    seen = true;
    *kept_end++ = address;
  }
  return {addresses.begin(), kept_end};
}

}  // namespace

Stacks::Stacks(LedgerWriter& ledger, Names& names, int num_callers)
    : ledger_(ledger),
      names_(names),
      modules_(ledger, names),
      depth_(std::max(least_depth, static_cast<std::size_t>(num_callers) + hidden_frames)) {}

Index Stacks::capture(const char* call, ledger::ObjectType subject) {
  // Not zeroed: this is the hot path. Python frames follow the others.
  std::array<void*, 2 * (max_num_callers + hidden_frames)> buffer;
  const std::span<void*> room(buffer.data(), depth_);
  const std::uint32_t generation = modules_.generation();
  const std::size_t count = generation == 0 ? walk_stack(room) : walk_stack_uncached(room);
  const std::size_t python_count = python_.walk(std::span(buffer).subspan(count, depth_));
  const Index stack = intern(call, generation, std::span(buffer).first(count + python_count));
  if (auto& record = ledger_.at<ledger::StackRecord>(stack); record.late != 0) {
    counters::set(record.late_type, subject);
    counters::add(record.late_calls);
  }
  return stack;
}

Index Stacks::intern(const char* call, std::span<void*> addresses) {
  return intern(call, modules_.generation(), addresses);
}

Index Stacks::intern(const char* call, std::uint32_t generation, std::span<void*> addresses) {
  Key key{call, generation, fold_recursion(addresses)};
  if (const Index known = find(key)) return known;

  const bool shorten = nearly_full() && key.addresses.size() > short_depth;
  if (shorten) key.addresses = key.addresses.first(short_depth);
  const Index stack = find_or_add(key);
  if (shorten || stack == 0) ledger_.count_loss(ledger::Loss::stacks);
  return stack;
}

bool Stacks::nearly_full() const {
  return ledger_.size<ledger::StackRecord>() > ledger::StackRecord::capacity / 8 * 7 ||
         ledger_.size<ledger::FrameRecord>() > ledger::FrameRecord::capacity / 8 * 7;
}

std::atomic<const Stacks::Entry*>& Stacks::bucket(const Key& key) {
  std::uint64_t hash = mix(key.generation, key.call);
  for (const void* address : key.addresses) hash = mix(hash, address);
  return buckets_[(hash >> 32U) % buckets_.size()];
}

Index Stacks::find(const Key& key) {
  for (const Entry* entry = bucket(key); entry != nullptr; entry = entry->next) {
    if (entry->call == key.call && entry->generation == key.generation &&
        std::ranges::equal(entry->addresses, key.addresses)) {
      return entry->stack;
    }
  }
  return 0;
}

Index Stacks::find_or_add(const Key& key) {
  const std::lock_guard lock(adding_);
  if (const Index known = find(key)) return known;

  const auto count = static_cast<Index>(key.addresses.size());
  const Index stack = ledger_.append<ledger::StackRecord>();
  const Index first_frame = stack != 0 ? ledger_.append<ledger::FrameRecord>(count) : 0;
  if (first_frame == 0) return 0;
  for (Index i = 0; i < count; ++i) {
    const auto in_python = python_.record_of(key.addresses[i]);
    ledger_.at<ledger::FrameRecord>(first_frame + i) =
        in_python ? *in_python
                  : modules_.locate(reinterpret_cast<std::uintptr_t>(key.addresses[i]));
  }
  auto& record = ledger_.at<ledger::StackRecord>(stack);
  record.call = names_.intern(key.call);
  record.first_frame = first_frame;
  record.frame_count = count;
  record.late = std::ranges::any_of(key.addresses, returns_into_exit) ? 1 : 0;

  std::atomic<const Entry*>& head = bucket(key);
  head = &entries_.emplace_back(
      Entry{key.call, key.generation, {key.addresses.begin(), key.addresses.end()}, stack, head});
  return stack;
}

}  // namespace clleak::layer
