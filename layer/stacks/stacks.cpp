#include "layer/stacks/stacks.hpp"

#include <algorithm>

#include "common/options/options.hpp"
#include "common/platform/fork_gate.hpp"
#include "common/platform/inlining.hpp"
#include "common/platform/side_stack.hpp"
#include "common/platform/threads.hpp"
#include "layer/stacks/exit_frames.hpp"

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
template <class Frame>
using Frames = std::array<Frame, max_num_callers + hidden_frames>;
using Addresses = Frames<void*>;

std::uint64_t hash_of_frames(std::span<const ledger::FrameRecord> frames) {
  std::uint64_t hash = 0;
  for (const ledger::FrameRecord& frame : frames) hash = mix(mix(hash, frame.offset), frame.module);
  return hash;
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
    if (entry == nullptr) on_side_stack([&] { entry = walk(frame, call, branch); });
    if (entry != nullptr && has_source_frames(*entry)) entry = with_source_frames(*entry);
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
  const HoldOffFork no_fork(HoldOffFork::IfForking::wait);
  Addresses buffer;
  const std::span<void*> room(buffer.data(), depth_);
  const std::optional<FrameWalker::Walk> walked = walker_.walk(frame, room);
  if (!walked) return walk_with_unwinder(call, room);

  const Entry* entry = intern({call, nullptr, {}}, room.first(walked->frames));
  if (entry == nullptr || walked->frames == 0 || !walked->may_be_remembered) return entry;
  const bool has_recursion = entry->addresses.size() != walked->frames;
  if (nearly_full() || !walks_.has_room(has_recursion) ||
      counters::get(entry->walks) >= most_walks_per_stack)
    return entry;
  counters::add(entry->walks);
  WordsRead words_read;
  if (walker_.walk(frame, room, &words_read)) {
    walks_.remember(branch, words_read, *entry,
                    entry->late || has_source_frames(*entry) ? 0 : entry->stack, has_recursion);
  }
  return entry;
}

const Stacks::Entry* Stacks::walk_with_unwinder(const char* call, std::span<void*> room) {
  modules_.catch_up();
  const bool cache_is_good = !modules_.any_replaced() && unwinder_was_unused_;
  std::span<void*> addresses = room.first(cache_is_good ? walk_stack(room) : unwind_uncached(room));
  const auto generated = std::ranges::find_if(addresses, [&](const void* address) {
    return has_jvm_ && modules_.owner_of(reinterpret_cast<std::uintptr_t>(address)).range.end == 0;
  });
  if (generated != addresses.end()) {
    *generated = java_boundary();
    addresses = {addresses.begin(), generated + 1};
  }
  return intern({call, nullptr, {}}, addresses);
}

const Stacks::Entry* Stacks::with_source_frames(const Entry& native) {
  // Python and the JVM must run on the program's stack, but these buffers need not be there.
  struct Buffers {
    Addresses addresses;
    Frames<RunningCode> python;
    Frames<java::jvmti::Frame> java;
  };
  const BorrowedMemory memory;
  Buffers& buffers = *new (memory.data()) Buffers;
  const std::span room(buffers.addresses.data(), depth_);
  std::size_t count = native.is_called_from_java ? java_.walk(room, buffers.java) : 0;
  if (has_python_)
    count += python_.walk(room.subspan(count), {buffers.python.data(), depth_ - count});
  if (count == 0) return &native;
  // These frames are read at every call, so a known stack must not cost a change of stacks.
  const std::span addresses = recursion_.fold(room.first(count));
  const Key key{native.call, &native, addresses};
  const Entry* entry = find(key);
  if (entry == nullptr) on_side_stack([&] { entry = intern(key, addresses); });
  return entry;
}

Index Stacks::intern(const char* call, std::span<void*> addresses) {
  const HoldOffFork no_fork(HoldOffFork::IfForking::wait);
  modules_.catch_up();
  const Entry* entry = intern({call, nullptr, {}}, addresses);
  return entry != nullptr ? entry->stack : 0;
}

const Stacks::Entry* Stacks::intern(Key key, std::span<void*> addresses) {
  key.addresses = recursion_.fold(addresses);
  if (const Entry* known = find(key)) return known;

  const std::vector<void*> outline = recursion_.outline_of(key.addresses);
  if (!outline.empty()) {
    const Key outlined{key.call, key.native, outline};
    if (const Entry* known = find(outlined)) return known;
    if (!recursion_.has_room_for(hash_of({key.call, key.native, {}}), key.addresses))
      key = outlined;
  }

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
  std::uint64_t hash = mix(mix(0, reinterpret_cast<std::uintptr_t>(key.call)),
                           reinterpret_cast<std::uintptr_t>(key.native));
  for (const void* address : key.addresses)
    hash = mix(hash, reinterpret_cast<std::uintptr_t>(address));
  return hash;
}

const Stacks::Entry* Stacks::find(const Key& key) const {
  return entries_.find(hash_of(key), [&](const Entry& entry) {
    return entry.call == key.call && entry.native == key.native &&
           std::ranges::equal(entry.addresses, key.addresses) && entry.plugins.are_loaded();
  });
}

const Stacks::Entry* Stacks::find_or_add(const Key& key) {
  const std::lock_guard lock(adding_);
  if (const Entry* known = find(key)) return known;

  Entry entry{key.call, key.native, {key.addresses.begin(), key.addresses.end()}, {}, 0, false};
  std::vector<ledger::FrameRecord> frames;
  if (key.native != nullptr) {
    frames = frames_of(key.native->stack);
    entry.late = key.native->late;
  }
  for (void* address : key.addresses) {
    if (address == java_boundary()) {
      entry.is_called_from_java = true;
      continue;
    }
    const auto in_source = source_frames_.record_of(address);
    const auto [frame, plugin] = in_source
                                     ? Modules::Location{*in_source}
                                     : modules_.locate(reinterpret_cast<std::uintptr_t>(address));
    frames.push_back(frame);
    entry.plugins.add(plugin);
    entry.late = entry.late || returns_into_exit(address);
  }

  const bool may_move = entry.plugins.any() || (key.native != nullptr && key.native->plugins.any());
  const Entry* same = may_move ? loaded_before(key, frames) : nullptr;
  if (same != nullptr && !entry.plugins.are_loaded()) return same;  // `find` would never give it
  entry.stack = same != nullptr ? same->stack : write_record(key.call, frames);
  if (entry.stack == 0) return nullptr;
  const Entry& added = entries_.add(hash_of(key), std::move(entry));
  if (may_move && same == nullptr) through_plugins_.emplace(hash_of_frames(frames), &added);
  return &added;
}

// The same stack, from when its plug-ins were at other addresses. Null if there is none.
const Stacks::Entry* Stacks::loaded_before(const Key& key,
                                           std::span<const ledger::FrameRecord> frames) const {
  const auto [first, end] = through_plugins_.equal_range(hash_of_frames(frames));
  const auto same = std::find_if(first, end, [&](const auto& known) {
    return known.second->call == key.call &&
           std::ranges::equal(frames_of(known.second->stack), frames);
  });
  return same != end ? same->second : nullptr;
}

std::vector<ledger::FrameRecord> Stacks::frames_of(Index stack) const {
  const auto& record = ledger_.at<ledger::StackRecord>(stack);
  std::vector<ledger::FrameRecord> frames(record.frame_count);
  for (Index i = 0; i < record.frame_count; ++i)
    frames[i] = ledger_.at<ledger::FrameRecord>(record.first_frame + i);
  return frames;
}

// 0 if there is no room.
Index Stacks::write_record(const char* call, std::span<const ledger::FrameRecord> frames) {
  const auto count = static_cast<Index>(frames.size());
  const Index stack = ledger_.append<ledger::StackRecord>();
  const Index first_frame = stack != 0 ? ledger_.append<ledger::FrameRecord>(count) : 0;
  if (first_frame == 0) return 0;
  for (Index i = 0; i < count; ++i) ledger_.at<ledger::FrameRecord>(first_frame + i) = frames[i];
  auto& record = ledger_.at<ledger::StackRecord>(stack);
  record.call = names_.intern(call);
  record.first_frame = first_frame;
  record.frame_count = count;
  return stack;
}

}  // namespace clleak::layer
