// The ledger: the file in which the layer counts and from which the CLI reads.
//
// It is a Header, then chunks that each belong to one table. Records refer to each other by index,
// and index 0 means "none". A reusable record starts with a sequence number that is odd while the
// record is in use. Any change to this file needs a new `version`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace clleak::ledger {

inline constexpr std::array<char, 8> magic = {'c', 'l', 'l', 'e', 'd', 'g', 'e', 'r'};
inline constexpr std::uint32_t version = 1;

// Both are multiples of every Linux page size, so that a chunk can be mapped alone.
inline constexpr std::size_t header_bytes = std::size_t{64} << 10;
inline constexpr std::size_t chunk_bytes = std::size_t{256} << 10;
inline constexpr std::size_t max_chunks = 8192;

using Index = std::uint32_t;

enum class Table : std::uint8_t { text, modules, frames, stacks, objects, queues, enqueue_sites };
inline constexpr std::size_t table_count = 7;

// What the layer saw and could not record.
enum class Loss : std::uint8_t { objects, commands, stacks, names, calls };
inline constexpr std::size_t loss_count = 5;

struct Header {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::int32_t pid;
  Index command;         // text: the arguments, each ended by a null
  std::uint32_t forked;  // the process may be using its parent's context
  std::uint32_t exited;  // the last exit hook ran
  std::int32_t exit_status;
  std::uint32_t chunk_count;
  std::uint32_t unused;
  std::uint64_t started;  // CLOCK_MONOTONIC nanoseconds; orders the ledgers of one run
  std::uint64_t contexts;
  std::array<std::uint64_t, loss_count> lost;
  std::array<Index, table_count> record_count;
  std::array<Table, max_chunks> chunk_owner;
  std::uint64_t ticks;  // calls that created or enqueued: a clock that ignores the machine's speed
};
static_assert(sizeof(Header) <= header_bytes);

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

struct FrameRecord {
  static constexpr Table table = Table::frames;
  static constexpr Index capacity = 1 << 23;

  std::uint64_t offset;  // inside the call instruction, as the module's file numbers it
  Index module;
  std::uint32_t unused;
};

struct StackRecord {
  static constexpr Table table = Table::stacks;
  static constexpr Index capacity = 1 << 18;

  Index call;  // text: the OpenCL function
  Index first_frame;
  std::uint32_t frame_count;
  std::uint32_t unused;
  std::uint64_t objects;   // created here, ever
  std::uint64_t commands;  // enqueued here, ever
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
  link,  // no OpenCL object: it lets a record keep more than two others alive
};

constexpr bool is_memory_object(ObjectType type) {
  return type >= ObjectType::buffer && type <= ObjectType::pipe;
}

inline constexpr unsigned time_units_per_second = 100;

// It stays while the program references the object or another record links to it.
struct ObjectRecord {
  static constexpr Table table = Table::objects;
  static constexpr Index capacity = 1 << 24;

  std::uint32_t sequence;
  ObjectType type;
  std::uint8_t retained;  // the program retained it at least once
  std::uint8_t adopted;   // its creation was not seen, so its count proves nothing
  std::uint8_t unused;
  std::uint32_t references;  // the program's own count
  std::uint32_t pins;        // links to it, and releases under way
  Index stack;
  Index kernel_name;  // text
  std::array<Index, 2> keeps_alive;
  Index next;          // the layer's hash chain or free list
  std::uint32_t time;  // of creation, since `started`
  std::uint64_t tick;  // of creation; objects from one call share it
  std::uint64_t handle;
  std::uint64_t payload;  // memory: its bytes; a queue: its QueueRecord; an event: its ticket

  [[nodiscard]] constexpr std::uint64_t bytes() const {
    return is_memory_object(type) || type == ObjectType::svm ? payload : 0;
  }
};
static_assert(sizeof(ObjectRecord) == 64);

// The depth past which a queue must show a bound. The layer keeps the evidence for such queues.
inline constexpr std::uint64_t backlog_depth = 10'000;

// One rise of a per-queue figure, up to the moment that it drains.
struct Climb {
  std::uint64_t peak;
  std::uint64_t rising;  // commands enqueued until it last grew by a quarter
  std::uint64_t level;   // commands enqueued since then, with the figure still high
};

struct Climbs {
  static constexpr std::uint64_t least_kept_peak = backlog_depth * 3 / 4;

  Climb current;
  std::uint64_t drained_count;
  std::array<Climb, 16> drained;  // a ring, indexed by drained_count
};

struct QueueRecord {
  static constexpr Table table = Table::queues;
  static constexpr Index capacity = 1 << 16;

  std::uint32_t sequence;
  Index stack;
  std::uint64_t enqueued;
  std::uint64_t waits;  // times that the program waited for its commands or saw one finish
  std::uint64_t depth;  // commands not known to have finished
  std::uint64_t peak_depth;
  std::uint64_t uncovered_work;  // of `depth`: no blocking call covered them, and they matter
  Climbs depth_climbs;
  Climbs lead_climbs;  // lead: commands enqueued past the last one that the program saw finish
};

// The commands that one stack put on one queue.
struct EnqueueSiteRecord {
  static constexpr Table table = Table::enqueue_sites;
  static constexpr Index capacity = 1 << 20;

  std::uint32_t sequence;
  Index queue;
  Index stack;
  Index kernel_name;  // text
  std::uint64_t depth;
  std::uint64_t peak_depth;
  std::uint64_t uncovered;  // of `depth`: no blocking call covered them
};

template <class Record>
inline constexpr Index records_per_chunk = chunk_bytes / sizeof(Record);

constexpr std::uint64_t chunk_offset(std::size_t chunk) {
  return header_bytes + chunk * chunk_bytes;
}

constexpr bool in_use(std::uint32_t sequence) { return sequence % 2 == 1; }

}  // namespace clleak::ledger
