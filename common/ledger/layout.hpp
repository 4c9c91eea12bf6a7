// The ledger: the file in which the layer counts and from which the CLI reads.
//
// It is a Header, then chunks that each belong to one table. Records refer to each other by index,
// and index 0 means "none". A reusable record starts with a sequence number that is odd while the
// record is in use. Any change to a record, here or in another file, needs a new `version`.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "common/ledger/command_id.hpp"
#include "common/ledger/load.hpp"
#include "common/platform/resident_memory.hpp"

namespace clleak::ledger {

inline constexpr std::array<char, 8> magic = {'c', 'l', 'l', 'e', 'd', 'g', 'e', 'r'};
inline constexpr std::uint32_t version = 15;

// Both are multiples of every Linux page size, so that a chunk can be mapped alone.
inline constexpr std::size_t header_bytes = std::size_t{64} << 10;
inline constexpr std::size_t chunk_bytes = std::size_t{192} << 10;
inline constexpr std::size_t max_chunks = 12288;

enum class Table : std::uint8_t {
  text,
  modules,
  frames,
  stacks,
  objects,
  queues,
  enqueue_sites,
  user_event_waits,
  samples,
  retain_history,
  misuses,
  failures,
  blocking_calls,
  frees_in_use,
  unflushed_waits,
  host_memory_faults,
  moments,
  last_uses,
  tests,
  threads,
  launches,
  heap_readings,
  heap_sites,
};
inline constexpr std::size_t table_count = 23;

// What the layer saw and could not record.
enum class Loss : std::uint8_t { objects, commands, stacks, names, calls, samples, faults, heap };
inline constexpr std::size_t loss_count = 8;

// The checks that the layer has to skip past its limits on unwaited commands.
enum class Check : std::uint8_t { changed_source, repeated_read, freed_in_use, freed_early };
inline constexpr std::size_t check_count = 4;

inline constexpr std::size_t longest_text = std::size_t{64} << 10;

// A text is a 32-bit length and that many bytes.
struct TextByte {
  static constexpr Table table = Table::text;
  static constexpr Index capacity = 1 << 24;

  char value;
};

struct ModuleRecord {
  static constexpr Table table = Table::modules;
  static constexpr Index capacity = 1 << 15;

  Index path;      // text
  Index build_id;  // text, raw bytes
};

enum class Language : std::uint8_t { python, java };

// Where a frame of Python's or Java's is in its file.
struct SourcePosition {
  static constexpr std::int32_t native_method = -1;

  std::int32_t line = 0;  // 0 if it is unknown
  // Tells the calls on one line apart. Only Python's innermost frame has it.
  std::uint16_t instruction = 0;
  Language language = Language::python;
  std::uint8_t unused = 0;
};

// The function of the one frame that stands for a Java stack which the layer must not ask for.
inline constexpr std::string_view critical_java_call = "(a critical call from Java)";
inline constexpr std::string_view unread_java = "(Java code)";

struct FrameRecord {
  static constexpr Table table = Table::frames;
  static constexpr Index capacity = 1 << 23;

  std::uint64_t offset;  // inside the call instruction, as the module's file numbers it
  Index module;
  // Text. If it is set, `module` is the text of a source file's name and `offset` a SourcePosition.
  Index function;

  bool operator==(const FrameRecord&) const = default;
};

enum class ObjectType : std::uint8_t {
  context,
  queue,
  buffer,
  sub_buffer,
  image,
  pipe,
  sampler,
  program,
  kernel,
  event,
  sub_device,
  svm,
  usm,
  command_buffer,
  semaphore,
  accelerator,
  link,  // no OpenCL object: it lets a record keep more than two others alive
};
inline constexpr std::size_t object_type_count = static_cast<std::size_t>(ObjectType::link);

constexpr bool is_memory_object(ObjectType type) {
  return type >= ObjectType::buffer && type <= ObjectType::pipe;
}

// Memory that is known by a pointer, and has no count.
constexpr bool is_allocation(ObjectType type) {
  return type == ObjectType::svm || type == ObjectType::usm;
}

// A driver may spend tens of megabytes on each of these, though they have no size to show for it.
constexpr bool is_heavy(ObjectType type) {
  return type == ObjectType::context || type == ObjectType::queue;
}

struct Amount {
  std::uint64_t count;
  std::uint64_t bytes;

  [[nodiscard]] constexpr std::uint64_t bytes_each() const {
    return bytes / std::max<std::uint64_t>(count, 1);
  }

  constexpr Amount& operator+=(const Amount& other) {
    count += other.count;
    bytes += other.bytes;
    return *this;
  }

  // The result stops at 0, since counters that are read while they change may disagree.
  [[nodiscard]] constexpr Amount less(const Amount& other) const {
    return {count - std::min(count, other.count), bytes - std::min(bytes, other.bytes)};
  }
};

// The most memory that the process has had in memory objects, SVM and USM. It is exact even if it
// lasted for one call, and of equal peaks the first counts.
//
// An object counts from its creation until neither the program nor another object references it. So
// a sub-buffer adds nothing but keeps its parent in the count, as does a buffer over SVM or USM.
// Objects that the program ignores count too. An object stops counting as its last release begins,
// so what a destructor callback allocates does not add to it.
//
// The bytes are those that the program asked for. A driver may round them up, keep a copy on each
// device, or allocate nothing until the first use.
struct MemoryPeak {
  std::uint64_t bytes;
  std::uint64_t number;  // it rises with each new peak
  std::uint64_t call_number;
  Nanoseconds time;
  // The most at any one time, if released memory that commands may still need is counted too. It is
  // an upper bound, since the layer seldom asks whether a command has finished.
  std::uint64_t bytes_with_held;
};

// How much of that memory there was, from one change to the next.
struct MemoryLevel {
  Nanoseconds from;
  Nanoseconds until;  // 0 while it lasts
  std::uint64_t bytes;
  std::uint64_t held_bytes;  // released, and so not among `bytes`
};

// The end of the history of memory, which has no MomentRecord yet.
struct OpenStretch {
  MemoryLevel now;
  MemoryLevel high;
  std::uint32_t high_number;  // it changes with `high`
  std::uint32_t length_bits;  // each stretch lasts 2 to this power, in nanoseconds

  [[nodiscard]] constexpr std::uint64_t stretch_at(Nanoseconds time) const {
    return time >> length_bits;
  }
};

// One stack's part of that memory. A new peak does not visit the stacks. Instead, a stack that is
// about to change first saves what it has, if there has been a new peak since it last changed. The
// same goes for the open stretch's high.
struct MemoryShare {
  Amount now;
  std::uint64_t peak_number;  // of the peak that the next two are about
  Amount at_peak;
  Amount unused_at_peak;      // of those: released since, and their last command had ended by then
  std::uint32_t high_number;  // of the high that the next two are about
  std::uint32_t count_at_high;
  std::uint64_t bytes_at_high;

  [[nodiscard]] constexpr Amount at_high_of(const OpenStretch& stretch) const {
    return high_number == stretch.high_number ? Amount{count_at_high, bytes_at_high} : now;
  }
  [[nodiscard]] constexpr Amount held_at(const MemoryPeak& peak) const {
    return peak_number >= peak.number ? at_peak : now;
  }
  [[nodiscard]] constexpr Amount unused_at(const MemoryPeak& peak) const {
    return peak_number >= peak.number ? unused_at_peak : Amount{};
  }
};

struct StackRecord {
  static constexpr Table table = Table::stacks;
  static constexpr Index capacity = 1 << 18;

  Index call;  // text: the OpenCL function
  Index first_frame;
  std::uint32_t frame_count;
  ObjectType type;  // of the objects that it creates
  ObjectType mapped_type;
  ObjectType late_type;
  std::uint64_t late_calls;  // made inside exit()
  Amount created;
  Amount released;        // those whose count has reached 0
  Amount peak;            // the most that were live at once; see also `contexts`
  std::uint64_t minimum;  // the fewest that were live since the last sample
  std::uint64_t sizes;    // a set of the sizes that it has created, one bit for each hash
  std::uint64_t last_size;
  // Of the memory objects whose destruction is watched:
  Amount idle;  // released, and needed by no other object and no command
  Amount destroyed;
  // Of the mappings that it makes:
  Amount open_mappings;
  Amount abandoned_mappings;   // of those: their object is gone
  std::uint64_t most_stacked;  // the most that were open at one address
  Index abandoned_by;          // stack: the last release of the latest such object
  // Of the contexts that it creates: the stack of the kernels or programs that most of them still
  // have, although they have no queue.
  Index context_cache;

  // The first thread to create here has counters of its own, which need no atomic operation. Each
  // is a part of the total of that name above. A reader adds them in, with `add_owners_share`.
  std::uint64_t owner;
  struct {
    Amount created, released, idle, destroyed;
  } by_owner;

  MemoryShare memory;

  // Of the contexts that it creates:
  std::uint64_t contexts;       // those that are live, or that another object keeps alive
  std::uint32_t kept_contexts;  // how many were only kept alive when `context_holder` was found
  Index context_holder;         // stack: it created most of the objects that kept them

  // Of the programs that it creates:
  std::uint64_t rebuilds;  // builds of a source that had been built before, with the same options
  std::uint64_t most_builds;  // of any one such source

  // Of the events that it creates:
  std::uint64_t transfer_bytes;  // that their commands read or wrote
  std::uint64_t is_watched;      // the program has set a callback on one, or has polled one

  std::uint64_t largest_size;  // of any one object
  std::uint64_t peak_call;     // the call that last raised the bytes of `peak`

  constexpr void add_owners_share() {
    created += by_owner.created;
    released += by_owner.released;
    idle += by_owner.idle;
    destroyed += by_owner.destroyed;
    by_owner = {};
  }

  [[nodiscard]] constexpr Amount live() const { return created.less(released); }
  [[nodiscard]] constexpr Amount undestroyed() const { return idle.less(destroyed); }
};

static_assert(sizeof(StackRecord) % 64 == 0,
              "threads on different stacks must share no cache line");

inline constexpr unsigned time_units_per_second = 100;

// Why the program may use a handle although it has no reference: it has borrowed the handle.
enum class Borrowed : std::uint8_t {
  none,
  from_query,   // a query returned it; valid while a child keeps it alive
  in_callback,  // a callback gets it; valid for good, since nothing tells when that has run
};

// What has come of the layer's destructor callback on a memory object.
enum class Watch : std::uint8_t {
  none,
  set,
  called,  // the driver destroyed the object before its last release returned
};

// It stays in use while the program references the object, or another object keeps it alive.
struct ObjectRecord {
  static constexpr Table table = Table::objects;
  static constexpr Index capacity = 1 << 24;

  std::uint32_t sequence;
  ObjectType type;
  std::uint8_t retained;         // the program retained it at least once
  std::uint8_t creation_unseen;  // so its count proves nothing
  Watch watched;
  std::uint32_t references;           // the program's own count
  std::uint32_t implicit_references;  // from objects that keep it alive, and releases under way
  Index stack;
  union {
    Index kernel_name;  // text
    Index last_use;     // of an object that has `bytes`: the stack of `last_command`
  };
  std::array<Index, 2> keeps_alive;
  Index next;                 // the layer's hash chain or free list
  std::uint32_t time;         // of creation, since `started`
  std::uint64_t call_number;  // of creation; objects from one call share it
  std::uint64_t handle;
  std::uint64_t bytes;  // of its own memory
  // An event's command, or the last to name this memory. A user event has one only while pending.
  CommandId last_command;
  union {
    // Of a queue: its QueueRecord. Of a kernel: the layer's set of arguments. Of a program: a hash
    // of its source, or 0. Of a context: 1 if a destructor callback would delay its objects' end.
    Index companion;
    std::uint32_t mappings;  // of memory: maps, less unmaps
  };
  Index last_release;     // stack
  Index earlier_release;  // stack: the last release of the object that had this address before
  Index retain_history;   // its first RetainReleaseRecord, once it has been retained
  Borrowed borrowed;
  std::uint8_t history_is_cut : 1;  // some retains or releases are missing from that history
  std::uint8_t is_leaving : 1;      // its bytes came off MemoryShare when a release of it began
  std::uint8_t awaits_cleaner : 1;  // a Java Cleaner had its handle when the JVM shut down
  std::uint8_t ends_promptly : 1;   // the program may count on that, so it is never quarantined
  std::uint8_t ignored;             // the program asked that it be no leak
  std::uint8_t was_bound;           // it is or was a kernel's argument
  Index name;                       // text: what the program calls it

  // Whether the program still has to release it.
  [[nodiscard]] constexpr bool is_referenced() const {
    return references > 0 && creation_unseen == 0 && ignored == 0;
  }
  // A LastUseRecord takes over when the last release begins, while this record is still there.
  [[nodiscard]] constexpr bool has_uncounted_last_use() const {
    return bytes != 0 && last_use != 0 && is_leaving == 0;
  }
  // Of a kernel, or of a launch's event. It is 0 for any other object.
  [[nodiscard]] constexpr Index kernel() const { return bytes == 0 ? kernel_name : 0; }
};
static_assert(sizeof(ObjectRecord) == 96);

// How often one stack retained or released one object.
struct RetainReleaseRecord {
  static constexpr Table table = Table::retain_history;
  static constexpr Index capacity = 1 << 24;

  std::uint32_t sequence;
  Index object;
  Index stack;
  Index next;  // of the same object, or of the free list
  std::uint64_t retains;
  std::uint64_t releases;
};

// Each of the next five tables has one record for each distinct `key`, however often that fault
// happens. The fields outside the key are those of its first time, or are totals.

enum class Misuse : std::uint8_t { over_release, use_after_release, wrong_type, null_handle };

// How a call came by a handle.
enum class Route : std::uint8_t { parameter, list, wait_list, kernel_argument };

// What became of the memory in a HostMemoryRecord, why a blocking call may never return, what was
// wrong with a pointer, or where a process died.
enum class Reason : std::uint8_t {
  none,
  changed,
  changed_on_stack,
  freed,
  read_again,
  overlap,
  released_mapping,
  freed_early,
  user_event,
  unflushed,
  fork,
  failed_command,
  in_callback,
  interior_pointer,
  other_context,
  system_svm,  // the device takes ordinary memory too, and some may lie where the allocation was
  at_exit,
  in_wait,
  in_call,
  after_failure,
  elsewhere,
};

// Calls that were given a dead, null or mistyped handle.
struct MisuseRecord {
  static constexpr Table table = Table::misuses;
  static constexpr Index capacity = 1 << 16;

  std::uint32_t sequence = 0;
  Misuse kind{};
  Route route{};
  ObjectType type{};
  ObjectType expected{};
  Reason reason{};  // only for a pointer
  Index stack = 0;
  Index created = 0;           // stack
  Index released = 0;          // stack: the last release
  Index earlier_release = 0;   // stack: see ObjectRecord; of the first object that has one
  Index kernel_name = 0;       // text
  Index name = 0;              // text
  std::uint32_t position = 0;  // its index among the parameters, in the list or among the arguments
  std::uint8_t blocked = 0;    // the driver never saw the call
  std::uint64_t serial = 0;    // of the object
  Amount objects{};
  std::uint64_t times = 0;
  std::uint64_t may_kill_until = 0;  // it explains a death while Header::calls is less than this

  [[nodiscard]] constexpr auto key() const {
    return std::tuple(kind, route, type, reason, stack, created, released, kernel_name);
  }
};

// How the layer knows that a command had not finished.
enum class Proof : std::uint8_t { none, user_event, status };

// Frees of SVM or USM that an unwaited command uses.
struct FreeInUseRecord {
  static constexpr Table table = Table::frees_in_use;
  static constexpr Index capacity = 1 << 16;

  std::uint32_t sequence = 0;
  ObjectType type{};
  Proof proof{};
  std::uint8_t blocked = 0;  // the driver never saw the call
  Index stack = 0;
  Index created = 0;         // stack
  Index enqueued = 0;        // stack of the command
  Index kernel_name = 0;     // text
  Index name = 0;            // text
  std::uint64_t serial = 0;  // of the object
  Amount objects{};
  std::uint64_t times = 0;
  std::uint64_t may_kill_until = 0;  // as in MisuseRecord

  [[nodiscard]] constexpr auto key() const {
    return std::tuple(type, proof, stack, created, enqueued, kernel_name);
  }
};

// Waits that depended on an event of another queue, which the program had not flushed.
struct UnflushedWaitRecord {
  static constexpr Table table = Table::unflushed_waits;
  static constexpr Index capacity = 1 << 16;

  std::uint32_t sequence = 0;
  Index stack = 0;          // of the enqueue that has the event in its wait list
  Index kernel_name = 0;    // text: of that enqueue
  Index enqueued = 0;       // stack of the event's command
  Index waited = 0;         // stack of the blocking call
  std::uint64_t times = 0;  // it falls again if another thread flushes the queue after all

  [[nodiscard]] constexpr auto key() const { return std::tuple(stack, kernel_name, enqueued); }
};

// Host memory that was changed, reused or shared while OpenCL needed it.
struct HostMemoryRecord {
  static constexpr Table table = Table::host_memory_faults;
  static constexpr Index capacity = 1 << 16;

  std::uint32_t sequence = 0;
  Reason reason{};
  ObjectType type{};
  std::uint8_t is_harmless = 0;  // it breaks a rule, but nothing suggests that any data is wrong
  Index stack = 0;  // of the transfer, the free, or the creation of an object over host memory
  // Stacks, each 0 unless the reason involves such a call:
  Index enqueued = 0;  // the earlier read, or the command that needs the freed memory
  Index created = 0;   // of the object that has the memory
  Index mapped = 0;
  Index released = 0;
  Index kernel_name = 0;  // text: of that command
  Amount cases{};

  [[nodiscard]] constexpr auto key() const {
    return std::tuple(reason, type, is_harmless, stack, enqueued, created, released, kernel_name);
  }
};

// Calls that failed. When memory runs out again with much more or less of it live, the record takes
// the time and the figures of that failure.
struct FailureRecord {
  static constexpr Table table = Table::failures;
  static constexpr Index capacity = 1 << 16;

  // An object that the call named, and the context that it belongs to.
  struct InContext {
    Index created;          // stack
    Index context_created;  // stack
    ObjectType type;
    std::uint8_t context_is_released;
  };

  std::uint32_t sequence;
  Index stack;
  std::int32_t error;      // 0 if the call has no error code, and returned null
  Index kernel_name;       // text; for clCreateKernel, the name that it asked for
  Index log;               // text: the first lines of a build's log
  Index source;            // with a log: a hash of the program's source
  std::uint32_t launches;  // of a wait: the `failed_wait` of the launches that it was for, or 0
  ObjectType type;         // what the call creates, or else what it acts on
  std::uint8_t is_out_of_memory;
  std::uint32_t moment;  // the `serial` of the MomentRecord that has what was live, or 0
  Index stacks_before;   // stacks from this index on were first seen after it
  std::uint64_t times;
  std::uint64_t first_call;  // Header::calls at the first and at the last
  std::uint64_t last_call;
  Nanoseconds time;
  // Each of these is 0 if it is unknown.
  std::uint64_t requested_bytes;
  std::uint64_t largest_allocation;
  std::uint64_t largest_granted;  // the largest object so far, if the request is above that
  std::uint64_t device_memory;
  Index device_name;  // text
  std::uint64_t live_bytes;
  std::uint64_t held_bytes;
  std::array<InContext, 2> mismatch;  // if the call named objects of two contexts

  [[nodiscard]] constexpr auto key() const { return std::tuple(stack, error, kernel_name, source); }
};

// What one stack had alive at some moment.
struct Holding {
  Index stack;
  std::uint32_t count;  // 0 if the entry is unused
  std::uint64_t bytes;
};

// What each stack had at one moment: memory for the history, and all objects for a failure. A long
// list takes a chain of records. They never change while they are in use.
struct MomentRecord {
  static constexpr Table table = Table::moments;
  static constexpr Index capacity = 1 << 17;

  enum class Role : std::uint8_t { continuation, history, failure };

  std::uint32_t sequence;
  Index next;            // of the chain, or of the free list
  std::uint32_t serial;  // the same all along a chain
  Role role;
  MemoryLevel level;
  std::array<Holding, 13> holdings;
};

// Memory from one stack that was alive on some occasion, and that another stack was the last to
// use.
struct LastUseRecord {
  static constexpr Table table = Table::last_uses;
  static constexpr Index capacity = 1 << 16;

  // For the two peaks, an object is counted when it is released. Until then its own record tells.
  enum class Occasion : std::uint8_t { peak, peak_of_stack, failure };

  std::uint32_t sequence = 0;
  Occasion occasion{};
  Index created = 0;  // stack
  Index used = 0;     // stack
  // Which one: MemoryPeak::number, StackRecord::peak_call or FailureRecord::moment.
  std::uint64_t stamp = 0;
  Amount objects{};

  [[nodiscard]] constexpr auto key() const {
    return std::tuple(occasion, created, used, occasion == Occasion::failure ? stamp : 0);
  }
};

// One of the program's tests, and the calls that created or enqueued while it ran.
struct TestRecord {
  static constexpr Table table = Table::tests;
  static constexpr Index capacity = 1 << 16;

  using Name = std::array<char, 240>;  // ended by a null

  std::uint64_t calls_before;
  std::uint64_t last_call;
  Name name;
};

// Memory that a kernel still had as an argument at exit. It is recorded only if the driver has
// failed to destroy some memory from the same stack.
struct LastArgument {
  Index argument_set;  // the kernel's `companion`
  Index created;       // stack
  std::uint64_t call_number;
  std::uint64_t bytes;
};

struct QueueRecord {
  static constexpr Table table = Table::queues;
  static constexpr Index capacity = 1 << CommandId::queue_bits;

  std::uint32_t sequence;
  Index stack;
  std::uint32_t in_order;
  std::uint32_t released;
  // These two differ from 1 only in Header::released_queues. There they count the queues that had a
  // share in a backlog, and those that left commands unwaited.
  std::uint64_t queues;
  std::uint64_t unwaited_queues;
  std::uint64_t unwaited_work;     // unwaited commands that would be a loss if exit dropped them
  std::uint64_t unwaited_results;  // of those: they bring a result to the host
  // What came of the questions to a driver on which asking may flush:
  std::uint8_t is_settled;           // one proved a backlog, so the layer stopped asking
  std::uint8_t drained_by_question;  // `depth` fell after a flush that the layer may have caused
  std::uint8_t proof_is_sampled;     // the queue is out of order, so one command stood for many
  // Finished commands that a status query found, by whether their callback had come.
  std::uint64_t callbacks_seen;
  std::uint64_t callbacks_missed;
  std::uint64_t launches;   // of kernels; 0 once Header::other_launches has them
  std::uint64_t open_from;  // every command with a lower number has ended
  // The most released memory behind commands that the program had not flushed. It is kept only on a
  // driver on which asking may flush.
  std::uint64_t peak_unflushed_bytes;
  Load load;

  // On an out-of-order queue only its own callback tells that a command has finished, so the depth
  // means nothing if most callbacks fail to come.
  [[nodiscard]] constexpr bool depth_is_unknown() const {
    return in_order == 0 && callbacks_missed >= 2 && callbacks_missed > callbacks_seen;
  }
};

// The commands that one stack put on one queue.
struct EnqueueSiteRecord {
  static constexpr Table table = Table::enqueue_sites;
  static constexpr Index capacity = 1 << 20;

  std::uint32_t sequence;
  Index queue;  // 0 for Header::released_queues
  Index stack;
  Index kernel_name;  // text
  std::uint64_t enqueued;
  std::uint64_t depth;
  std::uint64_t peak_depth;  // raised just before `depth` falls, so a reader takes the higher
  std::uint64_t unwaited;
  std::uint64_t held_bytes;
  std::uint64_t peak_held_bytes;
  std::uint64_t rounds;  // the enqueue-then-release steps that make up `held_bytes`
  std::uint64_t peak_rounds;
};

// A pending user event, and the commands of one queue that wait for it.
struct UserEventWaitRecord {
  static constexpr Table table = Table::user_event_waits;
  static constexpr Index capacity = 1 << 20;

  std::uint32_t sequence;
  Index queue;
  Index created;   // stack
  Index enqueued;  // stack of the first command to wait
  std::uint64_t event;
  std::uint64_t waiters;
  std::uint64_t enqueued_before;  // the queue's count at that time
  std::uint32_t blocks_the_rest;  // of the queue
  std::uint32_t released;
  // With no `event`, the record sums up this many released ones whose waiters the driver aborted.
  std::uint64_t aborted_events;
  std::uint64_t followers;  // of the `waiters`: they name only a command that the event holds up
};

// A call in which a thread waits for commands, for as long as it does.
struct BlockingCallRecord {
  static constexpr Table table = Table::blocking_calls;
  static constexpr Index capacity = 1 << 16;

  struct Command {
    Index stack;
    Index kernel_name;  // text
  };

  std::uint32_t sequence;
  Index stack;
  // By the wall clock, since a ledger may be read after a reboot or on another machine.
  std::int64_t since;
  // It waits for the commands of a queue, or else for this one and perhaps others.
  Index queue;
  Command awaited;
  ObjectType type;          // of what the call takes
  std::uint8_t is_release;  // it waits only on some drivers
  std::uint8_t is_in_callback;
  Command callbacks_event;  // the origin of the event whose callback that is, if it is an event's

  // These say what it cannot return without, if the layer sees such a thing. A cause with no reason
  // is a command that nothing has flushed, on a driver that starts it anyway. With neither, the
  // others are left over from an earlier call.
  Reason reason;
  std::uint8_t chain_is_cut;
  Command cause;        // the user event's creation, or the command that is not flushed
  std::uint64_t event;  // as in UserEventWaitRecord
  // The commands whose wait lists lead to the cause, starting at that end. Unused ones are zero.
  std::array<Command, 6> chain;
};

// Only this many stacks have a history of their live objects, and fewer one of their bytes. The
// largest get them, and growth on any other stack goes unseen.
inline constexpr std::size_t site_columns = 256;
inline constexpr std::size_t memory_columns = 32;
inline constexpr std::size_t queue_columns = 16;

// Says whose figures a column of the samples has, from sample `since` on: those of a stack, or of a
// queue that the stack created.
struct Column {
  std::uint64_t since;  // a sample's serial; 0 if the column is free
  Index stack;
  Index queue;  // its record
};

// One moment of the history. Minima and peaks cover the time since the sample before it.
struct SampleRecord {
  static constexpr Table table = Table::samples;
  static constexpr Index capacity = 260;

  struct Objects {
    Amount live;
    std::uint64_t minimum;
    std::uint64_t created;  // so far
  };
  struct Memory {
    std::uint64_t bytes;
    std::uint64_t most_bytes;  // so far
  };
  struct Peaks {
    std::uint64_t depth;
    std::uint64_t held_bytes;
    std::uint64_t proven_depth;

    constexpr void raise_to(const Peaks& other) {
      depth = std::max(depth, other.depth);
      held_bytes = std::max(held_bytes, other.held_bytes);
      proven_depth = std::max(proven_depth, other.proven_depth);
    }
  };

  std::uint32_t sequence;
  std::uint32_t by_calls;  // it is one of those that are evenly spaced in calls, not in time
  std::uint64_t serial;
  Nanoseconds time;
  std::uint64_t calls;
  std::uint64_t commands;    // enqueued so far
  std::uint64_t uses;        // of those: they work on data, and do not merely put it on the device
  std::uint64_t unwaited;    // of those: the program has not waited for them
  std::uint64_t live_bytes;  // as MemoryPeak counts them
  ResidentMemory memory;     // without clleak's own
  std::uint64_t undestroyed_bytes;  // with those in the quarantine
  Peaks all_queues;
  std::array<Objects, object_type_count> types;
  std::array<Amount, object_type_count> memory_by_type;  // as `live_bytes` counts it
  std::array<Peaks, queue_columns> queues;
  std::array<std::uint32_t, site_columns> site_minima;
  std::array<Memory, memory_columns> site_memory;

  // Extends its minima and peaks over the sample before it, in the columns that are in use.
  constexpr void extend_over(const SampleRecord& earlier, std::size_t used_sites,
                             std::size_t used_queues) {
    all_queues.raise_to(earlier.all_queues);
    for (std::size_t i = 0; i < used_queues; ++i) queues[i].raise_to(earlier.queues[i]);
    for (std::size_t i = 0; i < types.size(); ++i)
      types[i].minimum = std::min(types[i].minimum, earlier.types[i].minimum);
    for (std::size_t i = 0; i < used_sites; ++i)
      site_minima[i] = std::min(site_minima[i], earlier.site_minima[i]);
  }
};

// A warning for the launcher to say while the program runs.
struct LiveWarning {
  Index message;  // text
  Index stack;
};

inline constexpr std::uint64_t no_limit = UINT64_MAX;

// Who called exit(). Only the program's own call says that it had finished its work.
enum class ExitCaller : std::uint8_t {
  nobody,
  program,
  java_for_signal,  // the JVM turns a request to stop into exit(), with 128 added to the signal
  driver,
};

// On Windows the layer hears of the end while the program's libraries may still release objects. So
// it only notes how that end began, and records on. The ledger is whole once the process has gone.
enum class Detach : std::uint8_t {
  not_on_this_system,
  awaited,  // a process that is gone has crashed, or has met TerminateProcess
  after_exit,
  after_exit_process,  // or _exit; the program's own destructors have not run
  after_ctrl_c,
  after_abort,
};

// What has come of --heap.
enum class HeapState : std::uint8_t {
  not_asked,
  sampled,
  not_preloaded,  // the interposer is not in the process
  bypassed,       // the program has a malloc of its own
  sanitized,
};

// A driver that the process has a context on. It is recorded only under --heap.
struct DriverName {
  Index module;       // text: its path
  Index description;  // text
};

struct Header {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::int32_t pid;
  std::uint64_t id;      // random, since containers repeat pids and host names
  Index command;         // text: the arguments, each ended by a null
  Index host;            // text
  Index rank;            // text: under MPI
  Index functions;       // text: the names that a ThreadRecord may mean, each ended by a null
  std::uint32_t forked;  // the process may be using its parent's context
  Index use_after_fork;  // stack: its first call that created or enqueued
  std::uint32_t exited;  // the last exit hook ran
  std::int32_t exit_status;
  std::int64_t exit_time;  // by the wall clock
  ExitCaller exit_caller;
  Detach detach;
  std::uint8_t has_leak_sanitizer;
  std::uint8_t loader_shut_down;  // from then on it passed no call on
  std::uint8_t has_quarantine;
  HeapState heap;
  std::int32_t growth_error;  // the errno value with which the file failed to grow
  std::uint32_t interrupted;  // recording stopped, since a lock's owner was never going to return
  std::uint32_t chunk_count;
  std::uint32_t buffers_in_host_memory;  // on some device that it has a queue on
  std::uint64_t started;    // CLOCK_MONOTONIC nanoseconds; orders the ledgers of one run
  std::int64_t start_time;  // the same moment, by the wall clock
  std::uint64_t contexts;
  std::int32_t platforms_error;  // the last of clGetPlatformIDs, or 0
  std::int32_t devices_error;    // likewise of clGetDeviceIDs
  std::uint64_t max_in_flight;   // the process's own options, or no_limit
  std::uint64_t max_held_bytes;
  std::uint64_t quarantined_bytes;
  std::uint64_t threads_giving_back;  // from the quarantine to the driver, just now
  std::array<std::uint64_t, loss_count> lost;
  std::array<std::uint64_t, check_count> skipped;
  std::array<Index, table_count> record_count;
  std::uint32_t warning_count;
  std::array<Table, max_chunks> chunk_owner;
  std::uint64_t calls;  // calls that created or enqueued: a clock that ignores the machine's speed
  std::array<LiveWarning, 512> warnings;
  std::array<Index, 256> unknown_extensions;  // texts, up to the first 0
  std::uint64_t other_commands;               // those that no QueueRecord in use counts as enqueued
  std::uint64_t other_launches;               // likewise
  std::array<Column, site_columns> site_column;
  std::array<Column, memory_columns> memory_column;
  MemoryPeak peak;
  OpenStretch open_stretch;
  std::array<Column, queue_columns> queue_column;
  Load all_queues;
  QueueRecord released_queues;        // what the report needs of queues whose records are gone
  std::array<DriverName, 8> drivers;  // up to the first with no description
  std::array<LastArgument, 1024> last_arguments;  // up to the first with no stack
};
static_assert(sizeof(Header) <= header_bytes);

template <class Record>
inline constexpr Index records_per_chunk = chunk_bytes / sizeof(Record);
// The layer looks these two up in nearly every call. With a power of two that takes no division.
template <>
inline constexpr Index records_per_chunk<StackRecord> = std::bit_floor(chunk_bytes /
                                                                       sizeof(StackRecord));
static_assert(std::has_single_bit(records_per_chunk<ObjectRecord>));

constexpr std::uint64_t chunk_offset(std::size_t chunk) {
  return header_bytes + chunk * chunk_bytes;
}

constexpr bool in_use(std::uint32_t sequence) { return sequence % 2 == 1; }

}  // namespace clleak::ledger
