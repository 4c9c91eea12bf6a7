#pragma once

#include <cstdint>
#include <span>
#include <this_system/hot_calls.hpp>
#include <unordered_map>
#include <vector>

#include "common/platform/short_lock.hpp"
#include "layer/languages/java_frames.hpp"
#include "layer/languages/jvm.hpp"
#include "layer/languages/python_frames.hpp"
#include "layer/ledger/ledger_writer.hpp"
#include "layer/ledger/names.hpp"
#include "layer/stacks/recursion.hpp"
#include "layer/stacks/remembered_walks.hpp"
#include "layer/stacks/unwinder.hpp"

// Where a stack is taken from. Using it gives the function a frame pointer. Whatever gets the value
// must run before that function returns, so not in a tail call.
#define CLLEAK_THIS_FRAME CLLEAK_SYSTEMS_FRAME

namespace clleak::layer {

// Gives each distinct stack one record in the ledger. Finding a known stack takes no lock.
class Stacks {
 public:
  Stacks(LedgerWriter& ledger, Names& names, int num_callers);

  // The stack of whatever called the calling function. `call` names the OpenCL function; it is
  // compared by address. `subject` is the type that the call is about, if it creates no object.
  __attribute__((always_inline)) Index capture(
      const char* call, ledger::ObjectType subject = ledger::ObjectType::link) noexcept {
    return capture_known(CLLEAK_THIS_FRAME, call, subject).stack;
  }

  // As capture, from a live frame with a frame pointer. It has no words if each call needs more.
  KnownStack capture_known(std::uintptr_t frame, const char* call,
                           ledger::ObjectType subject) noexcept;

  Modules& modules() { return modules_; }

  // As capture, for return addresses that are already at hand. It reorders them.
  Index intern(const char* call, std::span<void*> addresses);

  [[nodiscard]] std::vector<ledger::FrameRecord> frames_of(Index stack) const;

 private:
  struct Entry;
  struct Key {
    const char* call;
    const Entry* native;  // if it is set, `addresses` are the source frames that follow its own
    std::span<void* const> addresses;
  };
  struct Entry {
    const char* call;
    const Entry* native;
    std::vector<void*> addresses;
    Plugins plugins;
    Index stack;
    bool late;
    bool is_called_from_java = false;
    mutable std::uint64_t walks = 0;  // that are remembered for it
  };
  using Walks = RememberedWalks<Entry>;

  KnownStack capture_slowly(std::uintptr_t frame, const char* call,
                            ledger::ObjectType subject) noexcept;
  const Entry* walk(std::uintptr_t frame, const char* call, const Walks::Key& branch);
  const Entry* walk_with_unwinder(const char* call, std::span<void*> room);
  [[nodiscard]] bool has_source_frames(const Entry& native) const {
    return has_python_ || native.is_called_from_java;
  }
  const Entry* with_source_frames(const Entry& native);
  const Entry* intern(Key key, std::span<void*> addresses);
  static std::uint64_t hash_of(const Key& key);
  [[nodiscard]] const Entry* find(const Key& key) const;
  const Entry* find_or_add(const Key& key);
  const Entry* loaded_before(const Key& key, std::span<const ledger::FrameRecord> frames) const;
  Index write_record(const char* call, std::span<const ledger::FrameRecord> frames);
  [[nodiscard]] bool nearly_full() const;

  LedgerWriter& ledger_;
  Names& names_;
  const bool has_python_ = has_python();
  const bool has_jvm_ = has_jvm();
  const std::size_t depth_;
  // A forked child inherits what libunwind remembers, but not our knowledge of which modules that
  // came from. So it cannot tell when that has gone stale.
  const bool unwinder_was_unused_ = !unwinder_has_cached_frames();
  Modules modules_;
  FrameWalker walker_{modules_, has_jvm_};
  Walks walks_{modules_};
  SourceFrames source_frames_{names_};
  PythonFrames python_{source_frames_};
  JavaFrames java_{source_frames_};
  Recursion recursion_;
  Mutex adding_;
  GrowingTable<Entry, 14> entries_;
  // Those with a frame in a plug-in, by a hash of their frames in the ledger. At another address,
  // the plug-in's stacks are still the same.
  std::unordered_multimap<std::uint64_t, const Entry*> through_plugins_;
};

}  // namespace clleak::layer
