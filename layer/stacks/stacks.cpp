#include "layer/stacks/stacks.hpp"

#include <algorithm>
#include <bitset>

#include "common/options/options.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/threads.hpp"

namespace clleak::layer {
namespace {

// Findings are grouped by whole paths, so the depth does not shrink with --num-callers.
constexpr std::size_t least_depth = 128;
// Room for the frames that the report leaves out: layers, the loader and bindings.
constexpr std::size_t hidden_frames = 32;
// What is kept of a new stack once the table is nearly full.
constexpr std::size_t short_depth = 8;

// A recursion or alloca reaches one stack in endless ways.
constexpr std::uint64_t most_walks_per_stack = 256;

// Not zeroed, for speed.
using Addresses = std::array<void*, max_num_callers + hidden_frames>;

// Keeps the first of each address. Otherwise a tree recursion would make a stack for every leaf.
std::span<void*> fold_recursion(std::span<void*> addresses) {
  std::bitset<1024> maybe_seen;
  auto kept_end = addresses.begin();
  for (void* address : addresses) {
    auto seen = maybe_seen[mix(0, reinterpret_cast<std::uintptr_t>(address)) >> 54U];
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
      depth_(std::max(least_depth, static_cast<std::size_t>(num_callers) + hidden_frames)),
      modules_(ledger, names) {}

KnownStack Stacks::capture_known(std::uintptr_t frame, const char* call,
                                 ledger::ObjectType subject) noexcept {
  const KnownStack* known = walks_.recall_quickly(call, frame);
  return known != nullptr ? *known : capture_slowly(frame, call, subject);
}

CLLEAK_SIDE_PATH KnownStack Stacks::capture_slowly(std::uintptr_t frame, const char* call,
                                                   ledger::ObjectType subject) noexcept {
  const KeepErrno keep_errno;
  const Entry* entry = nullptr;
  try {
    Walks::Key branch{};
    if (const auto* known = walks_.recall(call, frame, branch)) {
      if (known->quick.stack != 0) return known->quick;
      entry = known->result;
    }
    if (entry == nullptr) entry = walk(frame, call, branch);
    if (entry != nullptr && has_python_) entry = with_python_frames(*entry);
  } catch (const std::exception&) {
    ledger_.count_loss(ledger::Loss::stacks);
  }
  if (entry == nullptr) return {};
  if (entry->late) {
    auto& record = ledger_.at<ledger::StackRecord>(entry->stack);
    counters::set(record.late_type, subject);
    counters::add(record.late_calls);
  }
  return {nullptr, nullptr, entry->stack};
}

const Stacks::Entry* Stacks::walk(std::uintptr_t frame, const char* call,
                                  const Walks::Key& branch) {
  Addresses buffer;
  const std::span<void*> room(buffer.data(), depth_);
  const std::optional<FrameWalker::Walk> walked = walker_.walk(frame, room);
  if (!walked) {
    const std::uint32_t generation = modules_.generation();
    const bool cache_is_good = generation == 0 && unwinder_was_unused_;
    const std::size_t count = cache_is_good ? walk_stack(room) : walk_stack_uncached(room);
    return intern({call, generation, nullptr, {}}, room.first(count));
  }

  const Entry* entry = intern({call, walked->generation, nullptr, {}}, room.first(walked->frames));
  if (entry == nullptr || nearly_full() || walks_.is_full() ||
      counters::get(entry->walks) >= most_walks_per_stack)
    return entry;
  counters::add(entry->walks);
  WordsRead words_read;
  if (walker_.walk(frame, room, &words_read))
    walks_.remember(branch, words_read, walked->generation, *entry,
                    entry->late || has_python_ ? 0 : entry->stack);
  return entry;
}

const Stacks::Entry* Stacks::with_python_frames(const Entry& native) {
  Addresses buffer;
  const std::size_t count = python_.walk({buffer.data(), depth_});
  if (count == 0) return &native;
  // Python's frames are read at every call, and most stacks have no recursion to fold.
  const std::span addresses(buffer.data(), count);
  const Key key{native.call, native.generation, &native, addresses};
  const Entry* known = find(key);
  return known != nullptr ? known : intern(key, addresses);
}

Index Stacks::intern(const char* call, std::span<void*> addresses) {
  const Entry* entry = intern({call, modules_.generation(), nullptr, {}}, addresses);
  return entry != nullptr ? entry->stack : 0;
}

const Stacks::Entry* Stacks::intern(Key key, std::span<void*> addresses) {
  key.addresses = fold_recursion(addresses);
  if (const Entry* known = find(key)) return known;

  const bool shorten = nearly_full() && key.addresses.size() > short_depth;
  if (shorten) key.addresses = key.addresses.first(short_depth);
  const Entry* entry = find_or_add(key);
  if (shorten || entry == nullptr) ledger_.count_loss(ledger::Loss::stacks);
  return entry;
}

bool Stacks::nearly_full() const {
  return ledger_.size<ledger::StackRecord>() > ledger::StackRecord::capacity / 8 * 7 ||
         ledger_.size<ledger::FrameRecord>() > ledger::FrameRecord::capacity / 8 * 7;
}

std::uint64_t Stacks::hash_of(const Key& key) {
  std::uint64_t hash = mix(mix(key.generation, reinterpret_cast<std::uintptr_t>(key.call)),
                           reinterpret_cast<std::uintptr_t>(key.native));
  for (const void* address : key.addresses)
    hash = mix(hash, reinterpret_cast<std::uintptr_t>(address));
  return hash;
}

const Stacks::Entry* Stacks::find(const Key& key) const {
  return entries_.find(hash_of(key), [&](const Entry& entry) {
    return entry.call == key.call && entry.generation == key.generation &&
           entry.native == key.native && std::ranges::equal(entry.addresses, key.addresses);
  });
}

const Stacks::Entry* Stacks::find_or_add(const Key& key) {
  modules_.generation();  // so that it knows every module on the stack
  const std::lock_guard lock(adding_);
  if (const Entry* known = find(key)) return known;

  const std::vector<void*>& inner =
      key.native != nullptr ? key.native->addresses : std::vector<void*>();
  const auto count = static_cast<Index>(inner.size() + key.addresses.size());
  const Index stack = ledger_.append<ledger::StackRecord>();
  const Index first_frame = stack != 0 ? ledger_.append<ledger::FrameRecord>(count) : 0;
  if (first_frame == 0) return nullptr;
  bool late = false;
  for (Index i = 0; i < count; ++i) {
    void* address = i < inner.size() ? inner[i] : key.addresses[i - inner.size()];
    const auto in_python = python_.record_of(address);
    ledger_.at<ledger::FrameRecord>(first_frame + i) =
        in_python ? *in_python : modules_.locate(reinterpret_cast<std::uintptr_t>(address));
    late = late || returns_into_exit(address);
  }
  auto& record = ledger_.at<ledger::StackRecord>(stack);
  record.call = names_.intern(key.call);
  record.first_frame = first_frame;
  record.frame_count = count;
  return &entries_.add(hash_of(key), {key.call,
                                      key.generation,
                                      key.native,
                                      {key.addresses.begin(), key.addresses.end()},
                                      stack,
                                      late});
}

}  // namespace clleak::layer
