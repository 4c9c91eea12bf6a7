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

// A root device has no record, so the report could say nothing of it.
template <class Type>
concept IsFollowedHandle = IsHandle<Type> && !std::is_same_v<Type, cl_device_id>;

// `Name` is a type whose call operator gives the function's name.
template <class Name, class... Arguments>
inline constexpr ledger::Function function_of = {
    ledger::Function::hash_of(Name{}()),
    std::min<std::uint32_t>((std::uint32_t{IsFollowedHandle<Arguments>} + ... + 0), 3),
    std::string_view(Name{}()).starts_with("clSetKernelArg")};

// The function's name, and the record of the thread that calls it.
struct Caller {
  const char* name;
  ThreadRecord& thread = ThreadRecords::own();
};

class CallUnderWay : ScopeGuard {
 public:
  template <class... Arguments>
  CLLEAK_ALWAYS_INLINE explicit CallUnderWay(ledger::Function function, Arguments... arguments)
      : thread_(ThreadRecords::own()) {
    ledger::CallState& call = thread_.call;
    [[maybe_unused]] std::size_t handles = 0;
    [[maybe_unused]] const auto note = [&]<class Argument>(Argument argument) {
      if constexpr (IsFollowedHandle<Argument>) {
        if (handles < call.handles.size())
          store_as_sole_writer(call.handles[handles++], address_of(handle(argument)));
      } else if constexpr (std::is_same_v<Argument, cl_uint>) {
        if (function.names_argument != 0) store_as_sole_writer(call.argument, argument);
      }
    };
    (note(arguments), ...);
    add_as_sole_writer(thread_.calls, 1);
    store_as_sole_writer(call.function, function);
    store_as_sole_writer(call.phase, ledger::Phase::entered);
  }
  CLLEAK_ALWAYS_INLINE ~CallUnderWay() {
    store_as_sole_writer(thread_.call.phase, ledger::Phase::returned);
  }

  [[nodiscard]] ThreadRecord& thread() const { return thread_; }

 private:
  ThreadRecord& thread_;
};

// The thread's call has taken this stack. Returns it.
CLLEAK_ALWAYS_INLINE Index locate_call(Index stack, ThreadRecord& thread = ThreadRecords::own()) {
  store_as_sole_writer(thread.call.stack, stack);
  store_as_sole_writer(thread.call.phase, ledger::Phase::located);
  return stack;
}

}  // namespace clleak::layer
