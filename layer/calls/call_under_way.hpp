// Keeps the ledger told which call each thread is in, for a few stores a call.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "common/platform/fences.hpp"
#include "layer/calls/driver.hpp"
#include "layer/ledger/thread_records.hpp"

namespace clleak::layer {

using ledger::CallState;

// A root device has no record, so the report could say nothing of it.
template <class Type>
concept IsFollowedHandle = IsHandle<Type> && !std::is_same_v<Type, cl_device_id>;

// Its CallState::word. `Name` is a type whose call operator gives the function's name.
template <class Name, class... Arguments>
inline constexpr std::uint32_t word_of_call =
    CallState::under_way + CallState::function_called(Name{}()) +
    std::min(((IsFollowedHandle<Arguments> ? 1U : 0U) + ... + 0U), 3U) * CallState::one_handle +
    (std::string_view(Name{}()).starts_with("clSetKernelArg") ? CallState::names_argument : 0);

// The function's name, and the record of the thread that calls it.
struct Caller {
  const char* name;
  ThreadRecord& thread = ThreadRecords::own();
};

class CallUnderWay : ScopeGuard {
 public:
  template <class... Arguments>
  explicit CallUnderWay(std::uint32_t word, Arguments... arguments)
      : thread_(ThreadRecords::own()) {
    CallState& call = thread_.call;
    [[maybe_unused]] std::size_t handles = 0;
    [[maybe_unused]] const auto note = [&]<class Argument>(Argument argument) {
      if constexpr (IsFollowedHandle<Argument>) {
        if (handles < call.handles.size())
          store_as_sole_writer(call.handles[handles++], address_of(handle(argument)));
      } else if constexpr (std::is_same_v<Argument, cl_uint>) {
        if ((word & CallState::names_argument) != 0) store_as_sole_writer(call.argument, argument);
      }
    };
    (note(arguments), ...);
    add_as_sole_writer(thread_.calls, 1);
    store_as_sole_writer(call.word, word);
  }
  ~CallUnderWay() { store_as_sole_writer(thread_.call.word, 0U); }

  [[nodiscard]] ThreadRecord& thread() const { return thread_; }

 private:
  ThreadRecord& thread_;
};

// The thread's call has taken this stack. Returns it.
CLLEAK_ALWAYS_INLINE Index locate_call(Index stack, ThreadRecord& thread = ThreadRecords::own()) {
  store_as_sole_writer(thread.call.stack, stack);
  set_bits_as_sole_writer(thread.call.word, CallState::has_stack);
  return stack;
}

}  // namespace clleak::layer
