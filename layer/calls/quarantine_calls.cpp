#include "layer/calls/quarantine_calls.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>
#include <vector>

#include "common/platform/inlining.hpp"
#include "common/platform/process_exit.hpp"
#include "layer/calls/callbacks.hpp"
#include "layer/ledger/thread_records.hpp"

namespace clleak::layer {
namespace {

bool give_back(Recorder& recorder, const Quarantine::Leaving& leaving) {
  if (leaving.empty()) return false;
  std::uint64_t& threads = recorder.ledger.header().threads_giving_back;
  counters::add(threads);
  for (const Quarantine::Kept& object : leaving) object.release();
  counters::add(threads, -std::uint64_t{1});
  return true;
}

// If a signal handler or the driver has called exit(), the driver may be unable to take a call.
void give_back_at_exit(int /*status*/, void* /*unused*/) {
  if (ThreadRecords::is_any_in_call()) return;
  record([](Recorder& recorder) { give_back(recorder, recorder.quarantine.close()); });
}

// Exit handlers run last to first, and this one must run before the driver's own. A driver may add
// more of those with each context or build, so this one is added again after them.
void expect_exit(ObjectType type) {
  constexpr std::uint64_t most_handlers = 1024;
  static std::atomic<std::uint32_t> types_seen = 0;
  static std::atomic<std::uint64_t> handlers = 0;
  const std::uint32_t bit = 1U << static_cast<unsigned>(type);
  const bool is_first = (types_seen.fetch_or(bit) & bit) == 0;
  const bool may_follow_new_ones =
      ledger::is_heavy(type) || type == ObjectType::program || type == ObjectType::kernel;
  if (is_first || (may_follow_new_ones && ++handlers <= most_handlers))
    call_at_exit(give_back_at_exit);
}

// These are guesses for the types that have no size to show, and err on the high side.
std::uint64_t cost_of(const ObjectRecord& object) {
  if (ledger::is_heavy(object.type)) return std::uint64_t{16} << 20;
  return object.bytes + (object.type == ObjectType::program ? std::uint64_t{1} << 20 : 2048);
}

// It takes no lock, since the object keeps them alive.
std::vector<Handle> ancestors_of(const ObjectTable& objects, const ObjectRecord& object) {
  std::vector<Handle> ancestors;
  for (std::vector<const ObjectRecord*> left = {&object}; !left.empty();) {
    const ObjectRecord& child = *left.back();
    left.pop_back();
    for (const Index index : child.keeps_alive) {
      if (index == 0) continue;
      const ObjectRecord& parent = *left.emplace_back(&objects.at(index));
      if (parent.type != ObjectType::link) ancestors.push_back(identity_of(parent).handle);
    }
  }
  return ancestors;
}

// Whether the driver has had the last release of one, and may be waiting only for this object.
bool is_any_gone(Recorder& recorder, const std::vector<Handle>& ancestors) {
  return std::ranges::any_of(ancestors, [&](Handle ancestor) {
    const std::optional<ObjectRecord> now = recorder.objects.find(ancestor);
    return !now || (now->references == 0 && !recorder.quarantine.has(ancestor.address));
  });
}

// Whether a later release would do more than free memory later.
bool must_end_now(Recorder& recorder, const ObjectRecord& object, Index stack) {
  if (object.ends_promptly != 0 || object.creation_unseen != 0 ||
      counters::get(recorder.ledger.at<ledger::StackRecord>(stack).late_calls) != 0)
    return true;
  // That release flushes the queue, and on some drivers waits for it.
  if (object.type == ObjectType::queue) {
    Queue* queue = recorder.commands.queue(object.companion);
    return queue == nullptr || !queue->log()->is_drained();
  }
  // Some drivers abort the commands that wait for a user event, once it is released.
  return object.type == ObjectType::event &&
         (object.last_command.is_user_event() ||
          object.call_number < recorder.quarantine.first_harmless_event);
}

bool has_unwaited_command(Recorder& recorder, CommandId last) {
  return last && recorder.commands.waited(last) != Waited::yes;
}

// Memory that the driver destroys inside its release is no backlog. That cannot be seen of kept
// memory, so it is taken to be like the last that left with a command unwaited.
void release_memory(Recorder& recorder, const void* address, CommandId last,
                    const std::function<void()>& forward) {
  Quarantine& quarantine = recorder.quarantine;
  const bool was_in_use = has_unwaited_command(recorder, last);
  quarantine.last_destroyed = nullptr;
  forward();
  if (was_in_use) quarantine.releases_destroy = quarantine.last_destroyed == address;
}

// While it is kept, the driver is not to blame for the memory. So it counts as destroyed till then.
Quarantine::Kept as_kept(Recorder& recorder, const ObjectRecord& object,
                         std::function<void()> release) {
  if (object.watched != ledger::Watch::none) {
    ledger::Amount& destroyed = recorder.ledger.at<ledger::StackRecord>(object.stack).destroyed;
    release = [&recorder, &destroyed, address = identity_of(object).handle.address,
               last = object.last_command, bytes = object.bytes, forward = std::move(release)] {
      release_memory(recorder, address, last, forward);
      counters::remove_object(destroyed, bytes);
    };
  }
  Quarantine::Kept kept{
      identity_of(object).handle.address, cost_of(object), {}, std::move(release)};
  if (object.type == ObjectType::event || object.type == ObjectType::kernel)
    kept.ancestors.push_back(Quarantine::any_memory);
  return kept;
}

std::uint64_t bytes_in_use(Recorder& recorder) {
  return recorder.live_memory.bytes() + recorder.commands.all().held_bytes;
}

bool try_to_keep(Recorder& recorder, const ObjectRecord& object, std::function<void()> release) {
  Quarantine& quarantine = recorder.quarantine;
  const std::vector<Handle> ancestors = ancestors_of(recorder.objects, object);
  if (is_any_gone(recorder, ancestors) ||
      !quarantine.leaves_room_for(bytes_in_use(recorder) + cost_of(object)))
    return false;
  Quarantine::Kept kept = as_kept(recorder, object, std::move(release));
  for (const Handle ancestor : ancestors) kept.ancestors.push_back(ancestor.address);
  const void* const address = kept.handle;
  Quarantine::Leaving evicted;
  // To release a queue or a context from a callback may make the driver wait for its own thread.
  bool is_kept = quarantine.add(std::move(kept), !InCallback::any(), evicted);
  // That may have evicted an ancestor, or another thread may have released one meanwhile.
  if (is_kept && is_any_gone(recorder, ancestors)) is_kept = quarantine.take(address).empty();
  const bool is_watched = is_kept && object.watched != ledger::Watch::none;
  if (is_watched)
    counters::add_object(recorder.ledger.at<ledger::StackRecord>(object.stack).destroyed,
                         object.bytes);
  give_back(recorder, evicted);
  if (is_watched && quarantine.releases_destroy) {
    recorder.objects.with_record(identity_of(object).handle, [](ObjectRecord& known, Index) {
      known.watched = ledger::Watch::called;
    });
  }
  return is_kept;
}

bool keep_in_quarantine(Recorder& recorder, const ObjectRecord& object, Index stack,
                        std::function<void()> release) {
  const Handle own = identity_of(object).handle;
  const std::optional<ObjectRecord> now = recorder.objects.find(own);
  if (now && release && !must_end_now(recorder, *now, stack) &&
      try_to_keep(recorder, *now, std::move(release))) {
    expect_exit(own.type);
    return true;
  }
  Quarantine& quarantine = recorder.quarantine;
  // PoCL 3.1 aborts if a context with no device ends while just one other is alive.
  give_back(recorder, own.type == ObjectType::context ? quarantine.take_all()
                                                      : quarantine.take_dependents(own.address));
  if (object.bytes != 0) {
    quarantine.first_harmless_event = counters::get(recorder.ledger.header().calls) + 1;
    give_back(recorder, quarantine.take_dependents(Quarantine::any_memory));
  }
  return false;
}

}  // namespace

// An over-release would destroy what is kept after all.
CLLEAK_SIDE_PATH bool withhold(CountedRelease release, std::function<void()> forward) {
  if (release.last_of == nullptr) return true;
  bool is_kept = false;
  record([&](Recorder& recorder) {
    is_kept = keep_in_quarantine(recorder, *release.last_of, release.stack, std::move(forward));
  });
  return is_kept;
}

void give_back_revived(Recorder& recorder, Handle object) {
  if (recorder.quarantine.is_on()) give_back(recorder, recorder.quarantine.take(object.address));
}

CLLEAK_SIDE_PATH void give_back_dependents(Handle object) {
  record([&](Recorder& recorder) {
    if (!recorder.quarantine.is_on() || object.address == nullptr) return;
    give_back(recorder, recorder.quarantine.take_dependents(object.address));
    // If the program has borrowed it from a live child, it outlives this release.
    if (recorder.objects.usable_record_of(object) != nullptr) give_back_revived(recorder, object);
  });
}

void make_room_for(std::uint64_t bytes) {
  record([&](Recorder& recorder) {
    const std::uint64_t in_use = bytes_in_use(recorder);
    if (!recorder.quarantine.leaves_room_for(in_use + std::min(bytes, UINT64_MAX - in_use)))
      give_back(recorder, recorder.quarantine.take_all());
  });
}

bool give_back_everything() {
  bool had_any = false;
  record(
      [&](Recorder& recorder) { had_any = give_back(recorder, recorder.quarantine.take_all()); });
  return had_any;
}

void exempt_from_quarantine(Recorder& recorder, Handle object) {
  recorder.objects.with_record(object, [](ObjectRecord& known, Index) { known.ends_promptly = 1; });
}

}  // namespace clleak::layer
