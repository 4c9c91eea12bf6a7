// One process's ledger, copied and checked: every index in it is in range.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/ledger/heap_records.hpp"
#include "common/ledger/launch_record.hpp"
#include "common/ledger/layout.hpp"
#include "common/ledger/thread_record.hpp"
#include "tools/cli/model/process.hpp"

namespace clleak {

struct Module {
  std::string path;
  std::string build_id;  // in hexadecimal

  bool operator==(const Module&) const = default;
};

// A frame of Python's or Java's.
struct LanguageFrame {
  std::string function;
  std::string file;
  ledger::SourcePosition position;

  [[nodiscard]] bool is_java() const { return position.language == ledger::Language::java; }
  [[nodiscard]] bool is_native_method() const {
    return is_java() && position.line == ledger::SourcePosition::native_method;
  }
};

struct RawStack {
  std::string call;
  std::vector<ledger::FrameRecord> frames;
  std::vector<LanguageFrame> language_frames;
  ledger::StackRecord counts{};
};

// A queue that has had commands.
struct QueueSnapshot {
  ledger::Index index = 0;  // 0 for the sum of the released queues whose records are gone
  ledger::QueueRecord record{};
  std::vector<ledger::EnqueueSiteRecord> sites;
};

struct LiveWarning {
  std::string message;  // empty if the layer has said it itself
  ledger::Index stack = 0;
};

struct Moment {
  ledger::MemoryLevel level{};
  std::vector<ledger::Holding> holdings;
};

struct HeapSiteSnapshot {
  ledger::HeapSiteRecord record;
  RawStack stack;
};

struct DriverSnapshot {
  std::string module;
  std::string description;
};

// What --heap has recorded.
struct HeapSnapshot {
  ledger::HeapState state = ledger::HeapState::not_asked;
  std::vector<ledger::HeapReadingRecord> readings;  // oldest first
  std::vector<HeapSiteSnapshot> sites;              // there are none without a reading
  std::vector<DriverSnapshot> drivers;
};

struct Snapshot {
  Process process;
  std::string missing_ledger;  // why nothing could be read, as a sentence

  std::uint64_t started = 0;
  std::uint64_t calls = 0;
  bool audited = false;  // it created a context, or objects in the one that it inherited
  std::array<std::uint64_t, ledger::loss_count> lost{};
  std::array<std::uint64_t, ledger::check_count> skipped{};
  int growth_error = 0;  // see ledger::Header for these four
  bool interrupted = false;
  bool loader_shut_down = false;
  bool forked = false;
  bool died_in_exit_with_leak_sanitizer = false;
  bool was_exiting = false;
  bool has_quarantine = false;
  bool was_giving_back = false;  // objects from the quarantine
  // With no ledger: what clGetPlatformIDs gave the launcher beside the program's libraries.
  std::int32_t launchers_platforms_error = 0;
  bool is_worker = false;            // it ran on behalf of the program, and the program succeeded
  ledger::Index use_after_fork = 0;  // stack: the first create or enqueue of a forked child
  // By the wall clock, when the process was last alive. A signal leaves no trace of its time, so
  // unless the launcher has seen the process go, this is only when the ledger was read.
  std::int64_t alive_until = 0;
  std::int64_t start_time = 0;  // likewise by the wall clock
  bool end_is_unknown = false;

  std::vector<Module> modules;
  std::vector<RawStack> stacks;
  std::vector<ledger::ObjectRecord> objects;               // by index; zeroed where not in use
  std::vector<QueueSnapshot> queues;                       // sorted by index
  std::map<ledger::Index, std::string> names = {{0, ""}};  // and other texts that records have
  std::vector<ledger::UserEventWaitRecord> user_event_waits;
  std::vector<ledger::RetainReleaseRecord>
      retain_history;  // of the referenced, by object and stack
  std::vector<ledger::BlockingCallRecord> blocking_calls;
  std::vector<ledger::MisuseRecord> misuses;
  std::vector<ledger::FreeInUseRecord> frees_in_use;
  std::vector<ledger::UnflushedWaitRecord> unflushed_waits;  // none that has been taken back
  std::vector<ledger::HostMemoryRecord> host_memory_faults;
  std::vector<ledger::FailureRecord> failures;     // oldest first
  std::vector<ledger::ThreadRecord> threads;       // those that have called OpenCL
  std::map<std::uint32_t, std::string> functions;  // by ledger::CallState::function
  std::vector<ledger::LaunchRecord> launches;
  ledger::MemoryPeak peak{};
  ledger::OpenStretch open_stretch{};
  std::vector<Moment> moments;  // the history of memory, oldest first and up to the end
  std::map<std::uint32_t, Moment> moments_of_failures;  // by FailureRecord::moment
  std::vector<ledger::LastUseRecord> last_uses;
  std::vector<ledger::LastArgument> last_arguments;
  std::vector<ledger::TestRecord> tests;  // oldest first
  std::vector<std::string> unknown_extensions;
  ledger::Load all_queues{};
  std::uint64_t depth = 0;                     // commands that are not known to have finished
  std::uint64_t proven_depth = 0;              // those of them that are known to be unfinished
  std::optional<std::uint64_t> max_in_flight;  // the process's own options
  std::optional<std::uint64_t> max_held_bytes;

  std::vector<ledger::SampleRecord> samples;  // oldest first
  std::array<ledger::Column, ledger::site_columns> site_columns{};
  std::array<ledger::Column, ledger::memory_columns> memory_columns{};
  std::array<ledger::Column, ledger::queue_columns> queue_columns{};
  std::uint32_t exception = 0;  // on Windows, the code of the one that it died of
  std::uint64_t memory = 0;     // resident, as last known
  bool buffers_in_host_memory = false;
  HeapSnapshot heap;

  std::vector<LiveWarning> warnings;

  // LeakSanitizer calls _exit from its exit handler if it finds a leak.
  [[nodiscard]] bool was_ended_by_leak_sanitizer() const {
    return died_in_exit_with_leak_sanitizer && !process.signal && process.status != 0;
  }
};

}  // namespace clleak
