// What each thread was doing, so that a death can be explained with no signal handler.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "common/ledger/layout.hpp"

namespace clleak::ledger {

// How far "a few calls" reach: the thread's own calls of any sort, and the process's creates and
// enqueues.
inline constexpr std::uint64_t few_calls_of_thread = 8;
inline constexpr std::uint64_t few_calls_of_process = 32;

// The call that a thread is in, or else its last.
struct CallState {
  // These make up `word`, so that a hook enters its call with one store of a constant.
  static constexpr std::uint32_t under_way = 1;
  static constexpr std::uint32_t has_stack = 2;       // otherwise `stack` is an earlier call's
  static constexpr std::uint32_t names_argument = 4;  // of a kernel
  static constexpr std::uint32_t one_handle = 8;      // times the number of `handles`
  static constexpr std::uint32_t one_function = 32;   // times a hash of its name

  static constexpr std::uint32_t function_called(std::string_view name) {
    std::uint32_t hash = 0;
    for (const char letter : name) hash = hash * 0x01000193U + static_cast<unsigned char>(letter);
    return hash * one_function;
  }

  std::uint32_t word;  // 0 once it has returned
  Index stack;
  std::array<std::uint64_t, 3> handles;
  std::uint32_t argument;  // its index

  [[nodiscard]] constexpr bool is(std::uint32_t flag) const { return (word & flag) != 0; }
  [[nodiscard]] constexpr std::uint32_t function() const { return word - word % one_function; }
  [[nodiscard]] constexpr std::size_t handle_count() const {
    return word % one_function / one_handle;
  }
};

// A call of any sort that failed, or was given a null handle.
struct RecentFailure {
  Index stack = 0;
  std::int32_t error = 0;  // 0 if the call has no error code, or has not failed
  Index name = 0;          // text: the kernel, or the function that was looked up
  Index log = 0;           // text: as in FailureRecord
  std::uint8_t had_null_handle = 0;
  std::uint8_t is_minor = 0;  // it is no finding, as a failed query is not
  std::uint64_t call = 0;     // ThreadRecord::calls at that time; 0 if there has been no failure
  std::uint64_t serial = 0;   // Header::calls likewise
};

// One line's questions about one command that has failed, with no create or enqueue between them.
struct FailedPolls {
  Index stack;
  BlockingCallRecord::Command command;  // or the creation of a user event
  std::int32_t status;                  // 0 if only a wait has told of it
  std::uint64_t event;                  // its serial
  std::uint64_t times;
  std::int64_t first_time;  // both by the wall clock
  std::int64_t last_time;
  std::uint64_t first_call;  // ThreadRecord::calls at the first and at the last
  std::uint64_t last_call;
  std::uint64_t serial;  // ThreadRecord::serial at each
  // Questions about other failed commands since the last, and how many make the record change over.
  std::uint32_t others;
  std::uint32_t most_others;
};

// Only its thread writes it. Unlike other tables, this one has a fixed size and uses record 0.
struct alignas(64) ThreadRecord {
  static constexpr Table table = Table::threads;
  static constexpr Index capacity = 513;

  std::uint64_t owner;  // 0 if it is free
  std::uint64_t calls;
  std::uint64_t serial;  // of its last create or enqueue, which tells the threads' order
  CallState call;
  std::uint32_t callbacks;  // of the program's, that it is inside
  // One failure often leads to others, as when a kernel is made from a program that did not build.
  RecentFailure first_failure;
  RecentFailure last_failure;
  FailedPolls polls;

  [[nodiscard]] constexpr bool is_in_call() const { return call.is(CallState::under_way); }
  // `process_calls` is Header::calls.
  [[nodiscard]] constexpr bool has_just_failed(std::uint64_t process_calls) const {
    return last_failure.call != 0 && calls - last_failure.call <= few_calls_of_thread &&
           process_calls - last_failure.serial <= few_calls_of_process;
  }
};
static_assert(sizeof(ThreadRecord) == 256 && ThreadRecord::capacity * 256 <= chunk_bytes);

}  // namespace clleak::ledger
