// Under --heap, each hook is called through this. Without the option, the hooks know nothing of it.
#pragma once

#include <string_view>
#include <tuple>
#include <type_traits>

#include "layer/calls/callback_stubs.hpp"
#include "layer/calls/heap_calls.hpp"

namespace clleak::layer {
namespace heap_arguments {

constexpr HeapHistory::Call kind_of(std::string_view function) {
  for (const std::string_view verb : {"clCreate", "clClone", "clEnqueue", "clImport", "clLink"}) {
    if (function.starts_with(verb)) return HeapHistory::Call::creates_or_enqueues;
  }
  const auto has = [&](std::string_view word) {
    return function.find(word) != std::string_view::npos;
  };
  if (has("Alloc") && !has("clGet")) return HeapHistory::Call::creates_or_enqueues;
  return has("clRelease") || has("Free") || has("clGetEventInfo") || has("clFlush")
             ? HeapHistory::Call::uncounted
             : HeapHistory::Call::other;
}

template <class... Arguments>
void run_callback(void(CL_CALLBACK* callback)(Arguments...), Arguments... arguments) {
  const RunningScope in_callback(heap::Running::callback);
  callback(arguments...);
}

// The callbacks of contexts, builds, native kernels and clEnqueueSVMFree. InCallback marks the
// rest.
template <class... Arguments>
using Marked = CallbackStubs<run_callback<Arguments..., void*>, Arguments...>;

template <class Argument>
Argument marked(Argument argument) {
  using Stubs = std::tuple<Marked<const char*, const void*, size_t>, Marked<cl_program>, Marked<>,
                           Marked<cl_command_queue, cl_uint, void**>>;
  const auto mark_with = [&]<class Stub>(Stub) {
    if constexpr (std::is_same_v<Argument, typename Stub::Function>)
      argument = Stub::lasting(argument);
  };
  std::apply([&](auto... stubs) { (mark_with(stubs), ...); }, Stubs());
  return argument;
}

// What the arguments say once the call has returned.
struct Handles {
  Handle first{};
  const void* made = nullptr;

  template <class Argument>
  void note(Argument argument, bool has_made) {
    if constexpr (IsHandle<Argument>) {
      if (first.address == nullptr) first = handle(argument);
    } else if constexpr (std::is_same_v<Argument, cl_event*> ||
                         std::is_same_v<Argument, cl_kernel*>) {
      if (has_made && argument != nullptr) made = *argument;
    }
  }
};

}  // namespace heap_arguments

// `Name` is as for word_of_call.
template <class Name, class Hook, class... Arguments>
CLLEAK_SIDE_PATH auto with_heap(Hook hook, Arguments... arguments) -> decltype(hook(arguments...)) {
  using Result = decltype(hook(arguments...));
  using heap_arguments::marked;
  constexpr HeapHistory::Call kind = heap_arguments::kind_of(Name{}());
  static constinit OpenClFunction function{Name{}()};
  HeapCall call(function, CLLEAK_THIS_FRAME);
  if constexpr (std::is_void_v<Result>) {
    hook(marked(arguments)...);
    call.finish(kind, nullptr, {});
  } else {
    const Result result = hook(marked(arguments)...);
    heap_arguments::Handles handles;
    bool has_succeeded = false;
    if constexpr (std::is_pointer_v<Result>) {
      handles.made = result;
      has_succeeded = result != nullptr;
    } else {
      has_succeeded = result == CL_SUCCESS;
    }
    (handles.note(arguments, has_succeeded), ...);
    call.finish(kind, handles.made, handles.first);
    return result;
  }
}

}  // namespace clleak::layer
