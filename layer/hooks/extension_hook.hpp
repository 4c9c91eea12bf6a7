// Makes the hooks for one function that the program looks up by name.
#pragma once

#include <array>
#include <atomic>
#include <utility>

#include "layer/hooks/extension_signatures.hpp"
#include "layer/hooks/extensions.hpp"
#include "layer/hooks/intercept.hpp"
#include "layer/hooks/making_room.hpp"
#include "layer/hooks/with_heap.hpp"

namespace clleak::layer {

template <class Function, class Handler, class Name>
class Extension;

// Each platform's function gets a hook of its own, so a call reaches the one that was looked up.
template <class Result, class... Arguments, class Handler, class Name>
class Extension<Result (*)(Arguments...), Handler, Name> {
 public:
  static constexpr std::size_t parameters = sizeof...(Arguments);

  // Null if there are too many platforms.
  static void* hook_for(void* function) {
    constexpr auto hooks = make_hooks(std::make_index_sequence<most_platforms>());
    for (std::size_t index = 0; index < most_platforms; ++index) {
      void* known = nullptr;
      if (functions[index].compare_exchange_strong(known, function) || known == function)
        return reinterpret_cast<void*>(hooks[index]);
    }
    return nullptr;
  }

 private:
  using Function = Result (*)(Arguments...);
  static constexpr std::size_t most_platforms = 8;

  __attribute__((noinline)) static Result call(std::size_t index, Arguments... arguments) {
    const auto function = reinterpret_cast<Function>(functions[index].load());
    if constexpr (may_need_memory(Name{}())) {
      const auto forward = [function](Arguments... given) {
        return has_quarantine() ? with_room(Name{}(), function, given...) : function(given...);
      };
      return intercept<Handler, Name>(forward, arguments...);
    } else {
      return intercept<Handler, Name>(function, arguments...);
    }
  }

  template <std::size_t index>
  static Result CL_API_CALL hook(Arguments... arguments) {
    return interposer != nullptr ? with_heap<Name>(call, index, arguments...)
                                 : call(index, arguments...);
  }

  template <std::size_t... indexes>
  static constexpr std::array<Function, most_platforms> make_hooks(
      std::index_sequence<indexes...>) {
    return {hook<indexes>...};
  }

  static inline std::array<std::atomic<void*>, most_platforms> functions{};
};

template <class Function, class Handler, class Name>
constexpr ExtensionRule rule(Name name) {
  using Hooks = Extension<Function, Handler, Name>;
  return {name(), Hooks::parameters, Hooks::hook_for};
}

#define EXTENSION(function, ...) rule<signatures::function, __VA_ARGS__>([] { return #function; })

}  // namespace clleak::layer
